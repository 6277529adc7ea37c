-- The fields of `Section` after its text.
SELECT start_offset, end_offset, header_start, header_end, topic, score, parent
FROM msc_data.note_sections
WHERE generation = %(generation)s AND note_id = %(note_id)s
ORDER BY section
