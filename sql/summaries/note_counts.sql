-- Notes by category and day of the stay, and by admission.
WITH scope AS ({scope}),
by_day AS (
    INSERT INTO msc_data.note_counts AS kept
    SELECT {generation}, category, stay_day, {sign} * count(*) FROM scope GROUP BY category, stay_day
    ON CONFLICT ON CONSTRAINT note_counts_pkey DO UPDATE SET notes = kept.notes + excluded.notes
)
INSERT INTO msc_data.admissions AS kept (generation, encounter_id, source, patient_id, notes)
SELECT {generation}, encounter_id, source, patient_id, {sign} * count(*)
FROM scope
WHERE encounter_id IS NOT NULL
GROUP BY encounter_id, source, patient_id
ON CONFLICT ON CONSTRAINT admissions_pkey DO UPDATE SET notes = kept.notes + excluded.notes
