-- The notes of one table with a hash in place of their text, to compare with what is published.
-- `text` is cut to what shows whether the note is blank: one visible ASCII character, if it has any. The search in
-- the first 16 characters spares most notes from being decoded whole.
COPY (
    SELECT note_id, {mimic}, subject_id, hadm_id, category, note_date, note_time, {text_hash}, {table_name}, {selected},
           octet_length(text), is_error,
           coalesce(substring(substr(text, 1, 16) FROM '[!-~]'), substring(text FROM '[!-~]'), left(text, 100000))
    FROM ({notes}) notes
) TO STDOUT (FORMAT csv)
