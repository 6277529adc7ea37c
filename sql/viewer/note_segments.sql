-- The fields of `Segment` after its text. The view gives older rows, which have no assertion, one.
SELECT start_offset, end_offset, chapter, score, negated, kind, code, assertion
FROM msc.note_segments
WHERE note_id = %(note_id)s
ORDER BY start_offset
