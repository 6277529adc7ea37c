-- Segments by section topic and chapter.
WITH by_label AS (
    SELECT label_id, count(*) AS segments
    FROM {segment_spans}
    WHERE {everyone} OR note_id = ANY (ARRAY(SELECT note_id FROM {notes} WHERE {patients}))
    GROUP BY label_id
)
INSERT INTO msc_data.topic_counts AS kept
SELECT {generation}, topic, chapter, {sign} * sum(segments), {sign} * sum(segments * negated::integer),
       {sign} * coalesce(sum(segments) FILTER (
           WHERE kind = 'problem' AND msc_data.assertion_of(assertion, negated, topic) = 'present'
       ), 0)
FROM by_label
JOIN {segment_labels} USING (label_id)
WHERE topic IS NOT NULL
GROUP BY topic, chapter
ON CONFLICT ON CONSTRAINT topic_counts_pkey DO UPDATE SET
    segments = kept.segments + excluded.segments,
    negated_segments = kept.negated_segments + excluded.negated_segments,
    supporting_segments = kept.supporting_segments + excluded.supporting_segments
