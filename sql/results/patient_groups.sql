-- All patients, in groups that have about the given number of notes.
SELECT array_agg(patient_id) AS patient_ids
FROM (
    SELECT patient_id, sum(count(*)::integer) OVER (ORDER BY patient_id) / %(notes)s AS part FROM {notes} GROUP BY patient_id
) patients
GROUP BY part
ORDER BY part
