-- The notes that pass every filter given. Values arrive as literals, so the planner drops the filters that are null.
SELECT n.note_id, n.mimic, n.subject_id, n.hadm_id, n.category, n.note_date, n.note_time, n.characters
FROM msc_data.notes n
WHERE n.generation = %(generation)s
  AND n.note_id > {after}
  AND (%(note)s IS NULL OR n.note_id = %(note)s)
  AND (%(patient)s IS NULL OR n.subject_id = %(patient)s)
  AND (%(admission)s IS NULL OR n.hadm_id = %(admission)s)
  AND (%(category)s IS NULL OR n.category = %(category)s)
  {mentions}
