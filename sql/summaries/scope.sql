-- The notes being summarized: all of a generation's, or those of some patients.
SELECT note_id, source, patient_id, encounter_id, category,
       CASE WHEN encounter_id IS NULL OR note_date IS NULL THEN 0
            ELSE 1 + note_date - min(note_date) OVER (PARTITION BY patient_id, encounter_id, source)
       END AS stay_day
FROM {notes}
WHERE {patients}
