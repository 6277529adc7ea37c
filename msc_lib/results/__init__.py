"""The result database: generations, publication and summaries."""
