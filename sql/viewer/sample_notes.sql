-- Published notes, as if at random, and the same ones each time.
SELECT note_id, category, text
FROM (
    SELECT note_id, generation, category FROM msc_data.notes
    WHERE generation = %(generation)s AND characters <= %(most_characters)s
    ORDER BY text_hash
    LIMIT %(limit)s
) n
JOIN msc_data.note_texts USING (note_id, generation)
ORDER BY note_id
