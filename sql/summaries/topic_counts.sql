-- Segments by section topic and chapter.
INSERT INTO msc_data.topic_counts AS kept
SELECT {generation}, topic, chapter, {sign} * count(*), {sign} * count(*) FILTER (WHERE negated),
       {sign} * count(*) FILTER (WHERE kind = 'problem' AND assertion = 'present')
FROM {note_segments}
WHERE topic IS NOT NULL AND ({everyone} OR note_id = ANY (ARRAY(SELECT note_id FROM {notes} WHERE {patients})))
GROUP BY topic, chapter
ON CONFLICT ON CONSTRAINT topic_counts_pkey DO UPDATE SET
    segments = kept.segments + excluded.segments,
    negated_segments = kept.negated_segments + excluded.negated_segments,
    supporting_segments = kept.supporting_segments + excluded.supporting_segments
