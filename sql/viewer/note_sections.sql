-- The note, and the fields of `Section` after its text.
SELECT note_id, start_offset, end_offset, header_start, header_end, topic, score, parent
FROM msc_data.note_sections
WHERE generation = %(generation)s AND note_id = ANY(%(note_ids)s)
ORDER BY section
