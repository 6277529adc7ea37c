-- The source's notes as they are now, in the order of its files. A note with a skip_reason is not annotated.
CREATE TEMPORARY TABLE inventory (
    note_id text COLLATE "C",
    source text COLLATE "C",
    patient_id text COLLATE "C",
    encounter_id text COLLATE "C",
    category text COLLATE "C",
    note_date date,
    note_time timestamp,
    text_hash uuid,
    source_table text,
    selected boolean,
    bytes integer,
    skip_reason text
) ON COMMIT DROP;
COPY inventory FROM STDIN (FORMAT csv)
