-- A subquery of find_notes. A keyword may be a drug or a test, so either kind matches. Older rows have no assertion.
SELECT s.note_id
FROM msc_data.note_segments s
WHERE s.generation = %(generation)s AND s.note_id > %(after)s
  AND s.term = ANY(%(terms)s)
  AND coalesce(s.assertion = 'present', NOT s.negated) AND (%(chapter)s IS NULL OR s.chapter = %(chapter)s)
