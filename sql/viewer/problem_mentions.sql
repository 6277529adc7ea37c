-- For each code and assertion in these notes: how many mentions it has, and the first in the latest note with any.
-- The notes come in time order. A problem with no code goes by its term.
WITH mentions AS (
    SELECT s.note_id, s.start_offset, s.chapter, s.code, s.term, listed.recency,
           CASE WHEN s.code IS NULL THEN s.term END AS uncoded_term,
           msc_data.assertion_of(s.assertion, s.negated, s.topic) AS assertion
    FROM unnest(%(note_ids)s::text[]) WITH ORDINALITY AS listed (note_id, recency)
    JOIN msc_data.note_segments s USING (note_id)
    WHERE s.generation = %(generation)s AND s.kind = 'problem' AND (s.code IS NOT NULL OR s.term <> '')
)
SELECT DISTINCT ON (code, uncoded_term, assertion) *, count(*) OVER (PARTITION BY code, uncoded_term, assertion) AS mentions
FROM mentions
ORDER BY code, uncoded_term, assertion, recency DESC, start_offset
