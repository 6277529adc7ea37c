-- For each category of a generation: its notes, and how many of them the source has lost, moved or cut short.
-- Notes that are listed as outdated are left out, since an earlier run has accepted what became of them.
SELECT n.category,
       count(*) AS notes,
       count(*) FILTER (WHERE i.note_id IS NULL) AS gone,
       count(*) FILTER (
           WHERE i.note_id IS NOT NULL  -- a note that gains an admission has not moved
             AND (n.patient_id <> i.patient_id OR (n.encounter_id IS NOT NULL AND n.encounter_id IS DISTINCT FROM i.encounter_id))
       ) AS moved,
       count(*) FILTER (
           WHERE CASE WHEN n.text_hash <> i.text_hash THEN i.bytes < (
               SELECT octet_length(text) / 2.0 FROM msc_data.note_texts t
               WHERE t.generation = %(generation)s AND t.note_id = n.note_id
           ) END
       ) AS cut
FROM msc_data.notes n
LEFT JOIN inventory i ON i.note_id = n.note_id AND i.skip_reason IS NULL
WHERE n.generation = %(generation)s
  AND NOT EXISTS (SELECT FROM msc_data.outdated_notes o WHERE o.generation = %(generation)s AND o.note_id = n.note_id)
GROUP BY n.category
ORDER BY n.category
