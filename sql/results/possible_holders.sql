-- The notes whose text, in lower case and without accents, fits one of the LIKE patterns.
-- OFFSET 0 keeps the planner from joining every note before it has read the texts.
SELECT n.note_id, n.category
FROM (
    SELECT note_id FROM msc_data.note_texts {sample}
    WHERE generation = %(generation)s
      AND lower(
          CASE WHEN octet_length(text) = length(text) THEN text
               ELSE regexp_replace(normalize(text, NFKD), '[^\x01-\x7f]', '', 'g')
          END COLLATE "C"
      ) LIKE ANY(%(patterns)s)
    OFFSET 0
) t
JOIN msc_data.notes n ON n.generation = %(generation)s AND n.note_id = t.note_id
