-- The notes of a patient, in the order of admission_notes.
SELECT note_id, hadm_id, category, note_date, note_time
FROM msc_data.notes
WHERE generation = %(generation)s AND subject_id = %(subject_id)s AND mimic = %(mimic)s
ORDER BY note_date, note_time, length(note_id), note_id
