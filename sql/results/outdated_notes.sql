-- Lists the notes that the source has deleted, retracted or changed, in every generation that can be shown.
-- A generation of other code is not compared, so it must never be shown again, even after a downgrade.
UPDATE msc_data.generations SET results_version = NULL WHERE results_version <> %(version)s;
DELETE FROM msc_data.outdated_notes;
INSERT INTO msc_data.outdated_notes
SELECT n.generation, n.note_id
FROM msc_data.notes n
JOIN msc_data.generations g USING (generation)
LEFT JOIN inventory i ON i.note_id = n.note_id AND i.skip_reason IS NULL
WHERE g.published_at IS NOT NULL AND g.results_version = %(version)s
  AND (n.text_hash, n.patient_id, n.encounter_id, n.category, n.note_date, n.note_time)
      IS DISTINCT FROM (i.text_hash, i.patient_id, i.encounter_id, i.category, i.note_date, i.note_time);
ANALYZE msc_data.outdated_notes
