"""Reads notes and diagnoses from MIMIC's tables or files."""
