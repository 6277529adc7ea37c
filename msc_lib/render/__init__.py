"""Annotated notes as HTML, terminal output and JSON lines."""
