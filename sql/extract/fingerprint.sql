-- What we keep of a note besides its text. A change in any of these has it annotated again.
note_id, {mimic} AS mimic, subject_id, hadm_id, category, note_date, note_time,
CASE WHEN {hashed} THEN encode(substr(sha256(convert_to(text, 'UTF8')), 1, 16), 'hex') END AS text_hash
