"""Weak labeling: guesses which words of an admission each of its billed codes rests on. It starts in `finder.py`."""
