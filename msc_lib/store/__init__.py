"""The object store, each run's work folder and the model registry."""
