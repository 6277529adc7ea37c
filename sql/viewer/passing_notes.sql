-- The notes that pass every filter given. Values arrive as literals, so the planner drops the filters that are null.
-- The spaces around an id may be part of it, or have been pasted with it.
SELECT n.note_id, n.source, n.patient_id, n.encounter_id, n.category, n.note_date, n.note_time, n.characters
FROM msc_data.notes n
WHERE n.generation = %(generation)s
  AND n.note_id > {after}
  AND (%(note)s IS NULL OR n.note_id IN (%(note)s, btrim(%(note)s)))
  AND (%(patient)s IS NULL OR n.patient_id IN (%(patient)s, btrim(%(patient)s)))
  AND (%(admission)s IS NULL OR n.encounter_id IN (%(admission)s, btrim(%(admission)s)))
  AND (%(category)s IS NULL OR n.category = %(category)s)
  {mentions}
