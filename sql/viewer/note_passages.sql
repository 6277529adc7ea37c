-- The note, and the fields of `Passage` after its text.
SELECT note_id, start_offset, end_offset, chapter, score
FROM msc_data.note_passages
WHERE generation = %(generation)s AND note_id = ANY(%(note_ids)s)
  AND (%(chapters)s::text[] IS NULL OR chapter = ANY(%(chapters)s::text[]))
ORDER BY start_offset, chapter
