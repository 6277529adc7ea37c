-- The segments that a keyword found on one page of notes. Those of one `sort` look the same in the list.
SELECT s.note_id, s.start_offset, s.chapter, s.kind, s.term, s.code,
       msc_data.assertion_of(s.assertion, s.negated, s.topic) AS assertion,
       concat_ws(' ', s.term, s.code, s.assertion, s.negated) AS sort
FROM (SELECT * FROM msc_data.note_segments WHERE generation = %(generation)s AND note_id = ANY(%(note_ids)s) OFFSET 0) s
WHERE {matches}
ORDER BY s.start_offset
