-- The beginning of one doubtful section for each header. The condition is that of the index on headers.
SELECT wanted.header, s.note_id, s.section,
       substr(t.text, s.start_offset + 1, least(s.end_offset - s.start_offset, %(characters)s)) AS text
FROM unnest(%(headers)s::text[]) wanted (header), LATERAL (
    SELECT * FROM msc_data.note_sections
    WHERE generation = %(generation)s AND header = wanted.header AND (NOT known_header OR score < 0.6)
    LIMIT 1
) s
JOIN msc_data.note_texts t ON t.generation = %(generation)s AND t.note_id = s.note_id
