-- The note, and the fields of `Segment` after its text.
SELECT note_id, start_offset, end_offset, chapter, score, negated, kind, code,
       msc_data.assertion_of(assertion, negated, topic) AS assertion
FROM msc_data.note_segments
WHERE generation = %(generation)s AND note_id = ANY(%(note_ids)s)
  AND (%(starts)s::integer[] IS NULL OR start_offset = ANY(%(starts)s::integer[]))
ORDER BY start_offset
