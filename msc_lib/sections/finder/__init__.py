"""Finds the headers of raw notes and nests their sections, in time linear in the notes' length.

`outline.find_outline` is the entry point, and `outline.explain` says why each line is or is not a header. The steps:

1. `candidates`: lists each phrase that is shaped like a header, with the help of `lines` and `phrases`.
2. `acceptance`: finds the note's main header style and its form, and refuses form fields, list items and prose.
3. `nesting`: makes each header a top-level section or a subsection.
"""
