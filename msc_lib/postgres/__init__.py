"""Talks to PostgreSQL, for the source and the results alike."""
