-- One page of passing_notes. In the order of ids a page starts after a note, so the last costs no more than the first.
WITH page AS (
    {passing}
    ORDER BY {order}
    LIMIT %(limit)s OFFSET %(skipped)s
)
SELECT page.*, ARRAY(
    SELECT chapter FROM msc_data.note_chapters c
    WHERE c.generation = %(generation)s AND c.note_id = page.note_id AND c.supporting_segments > 0
    ORDER BY chapter
) AS chapters
FROM page
ORDER BY {order}
