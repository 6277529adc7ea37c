"""The viewer's pages, a module for each subject."""
