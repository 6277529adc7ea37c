"""Reads notes and diagnoses from PostgreSQL or from files: in a site's own layout, OMOP or MIMIC."""
