-- Lists each stored copy of these notes that differs from what a shard has just read. A note that is gone has nulls.
INSERT INTO msc_data.outdated_notes
SELECT n.generation, n.note_id
FROM jsonb_to_recordset(%(seen)s::jsonb) seen (note_id text, text_hash uuid, patient_id text, encounter_id text)
JOIN msc_data.notes n USING (note_id)
JOIN msc_data.generations g USING (generation)
WHERE g.published_at IS NOT NULL AND g.results_version = %(version)s
  AND (n.text_hash, n.patient_id, n.encounter_id) IS DISTINCT FROM (seen.text_hash, seen.patient_id, seen.encounter_id)
ON CONFLICT DO NOTHING
