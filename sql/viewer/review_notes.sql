-- Colored notes of the first patients of the test split, taken from each in turn: the same for every reader.
WITH patients AS (
    SELECT DISTINCT patient_id
    FROM msc_data.notes
    WHERE generation = %(generation)s AND split = 'test'
    ORDER BY patient_id
    LIMIT 2 * %(limit)s
)
SELECT n.note_id
FROM msc_data.notes n
WHERE n.generation = %(generation)s AND n.patient_id = ANY(ARRAY(TABLE patients)) AND n.split = 'test'
  AND n.characters <= %(most_characters)s
  AND (SELECT true FROM msc_data.segment_spans s WHERE s.generation = %(generation)s AND s.note_id = n.note_id LIMIT 1)
ORDER BY row_number() OVER (PARTITION BY n.patient_id ORDER BY n.text_hash), n.patient_id
LIMIT %(limit)s
