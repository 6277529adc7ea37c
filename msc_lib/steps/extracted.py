"""The files that the extract step leaves for the training steps."""

import pyarrow as pa

# Parquet parts of at most some 100 MB of text. A patient lies in one part, with an admission's notes side by side.
# Patients come in a shuffled, stable order, so the first parts (or rows) are a random sample of whole patients.
NOTES_FOLDER = "notes"
NOTES = pa.schema(
    [
        ("note_id", pa.string()),
        ("patient", pa.int64()),  # unique across sources, as `admission` is
        ("admission", pa.int64()),  # null for a note with none; the colorer's extract leaves such notes out
        ("category", pa.string()),
        ("split", pa.int8()),  # index into text.patients.SPLITS
        ("text", pa.string()),  # never blank
    ]
)

# For the colorer: one row for each admission in the notes. Each has at least one diagnosis row in the source.
ADMISSIONS_FILE = "admissions.parquet"
ADMISSIONS = pa.schema(
    [
        ("admission", pa.int64()),
        ("split", pa.int8()),
        ("notes", pa.int32()),
        ("chapters", pa.int32()),  # bit i is chapter i; 0 when it was billed for E and V codes only
        ("codes", pa.list_(pa.string())),  # version and code, upper case and undotted: "9:4280", "10:I10"
    ]
)

# For the colorer, where the site has loaded evidence spans. They are for evaluation only.
EVIDENCE_FILE = "evidence.parquet"
EVIDENCE = pa.schema([("note_id", pa.string()), ("start", pa.int32()), ("end", pa.int32()), ("chapter", pa.int8())])

# For the section labeler: the site's corrections, as {header: topic}. A topic may be one of the site's own.
CORRECTIONS_FILE = "corrections.json"
