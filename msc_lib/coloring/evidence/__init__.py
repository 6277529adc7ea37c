"""The default colorer: a small network that learns from weak labels which words are evidence of which chapter.

`serving.py` shows how a note is colored, and `training.py` how a model is made.
"""
