-- The notes of a patient, found and ordered as in admission_notes.
SELECT note_id, source, encounter_id, category, note_date, note_time
FROM msc_data.notes
WHERE generation = %(generation)s AND patient_id = %(patient_id)s AND %(source)s IN (source, msc_data.mimic_of(source)::text)
ORDER BY note_date, note_time, length(note_id), note_id
