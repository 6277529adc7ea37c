SELECT DISTINCT chapter
FROM msc_data.note_passages
WHERE generation = %(generation)s AND note_id = ANY(%(note_ids)s)
ORDER BY chapter
