-- One page of the notes that pass every filter given. Values arrive as literals, so the planner drops the filters
-- that are null; and a page starts after a note id, so the last page costs no more than the first.
WITH page AS (
    SELECT n.note_id, n.mimic, n.subject_id, n.hadm_id, n.category, n.note_date, n.characters
    FROM msc_data.notes n
    WHERE n.generation = %(generation)s
      AND n.note_id > %(after)s
      AND (%(note)s IS NULL OR n.note_id = %(note)s)
      AND (%(patient)s IS NULL OR n.subject_id = %(patient)s)
      AND (%(admission)s IS NULL OR n.hadm_id = %(admission)s)
      AND (%(category)s IS NULL OR n.category = %(category)s)
      {mentions}
    ORDER BY n.note_id
    LIMIT %(limit)s
)
SELECT page.*, ARRAY(
    SELECT chapter FROM msc_data.note_chapters c
    WHERE c.generation = %(generation)s AND c.note_id = page.note_id AND c.supporting_segments > 0
    ORDER BY chapter
) AS chapters
FROM page
ORDER BY note_id
