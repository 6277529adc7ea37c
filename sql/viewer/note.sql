SELECT n.note_id, n.source, n.patient_id, n.encounter_id, n.category, n.note_date, n.note_time
FROM msc_data.notes n
WHERE n.generation = %(generation)s AND n.note_id = %(note_id)s
