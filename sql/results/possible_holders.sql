-- The notes whose text, in lower case and without accents, fits one of the LIKE patterns.
-- The stored number of characters tells which notes are plain ASCII. To count them would take longer than the search.
SELECT n.note_id, n.category
FROM msc_data.note_texts t {sample}
JOIN msc_data.notes n USING (note_id, generation)
WHERE generation = %(generation)s
  AND lower(
      CASE WHEN octet_length(text) = n.characters THEN text
           ELSE regexp_replace(normalize(text, NFKD), '[^\x01-\x7f]', '', 'g')
      END COLLATE "C"
  ) LIKE ANY(%(patterns)s)
