"""The built-in layer: a vocabulary of problems and related terms that needs no training. Start at `matcher.py`."""
