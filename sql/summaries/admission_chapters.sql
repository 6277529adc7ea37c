-- Chapters by admission. A patient's rows are subtracted to nothing and deleted before they are added again.
INSERT INTO msc_data.admission_chapters AS kept
    (generation, encounter_id, source, patient_id, chapter, notes, predicted_notes, segments, supporting_segments, probability)
SELECT {generation}, encounter_id, source, patient_id, chapter, {sign} * count(*), count(*) FILTER (WHERE predicted),
       sum(segments), sum(supporting_segments), max(probability)
FROM {notes}
JOIN {note_chapters} USING (note_id)
WHERE encounter_id IS NOT NULL AND {patients}
GROUP BY encounter_id, source, patient_id, chapter
ORDER BY encounter_id, source, patient_id, chapter  -- as its key is, so that the index grows at one end
ON CONFLICT ON CONSTRAINT admission_chapters_pkey DO UPDATE SET notes = kept.notes + excluded.notes
