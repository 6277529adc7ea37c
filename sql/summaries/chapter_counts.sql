-- Chapters by category and day of the stay.
INSERT INTO msc_data.chapter_counts AS kept
SELECT {generation}, category, stay_day, chapter, {sign} * count(*), {sign} * count(*) FILTER (WHERE predicted),
       {sign} * sum(segments), {sign} * sum(negated_segments), {sign} * sum(supporting_segments)
FROM ({scope}) scope
JOIN {note_chapters} USING (note_id)
GROUP BY category, stay_day, chapter
ON CONFLICT ON CONSTRAINT chapter_counts_pkey DO UPDATE SET
    notes = kept.notes + excluded.notes,
    predicted_notes = kept.predicted_notes + excluded.predicted_notes,
    segments = kept.segments + excluded.segments,
    negated_segments = kept.negated_segments + excluded.negated_segments,
    supporting_segments = kept.supporting_segments + excluded.supporting_segments
