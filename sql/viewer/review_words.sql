-- Each chapter's first keywords among those that are colored in a note of the test split.
SELECT k.chapter, k.word
FROM msc.chapters l, LATERAL (
    SELECT k.chapter, k.rank, k.word
    FROM msc_data.keywords k
    WHERE k.generation = %(generation)s AND k.chapter = l.chapter AND (
        SELECT true
        FROM msc_data.note_segments s
        WHERE s.generation = %(generation)s AND s.term = k.word AND s.chapter = k.chapter
          AND 'test' = (SELECT split FROM msc_data.notes WHERE generation = %(generation)s AND note_id = s.note_id)
        LIMIT 1
    )
    ORDER BY k.rank
    LIMIT %(limit)s
) k
ORDER BY k.chapter, k.rank
