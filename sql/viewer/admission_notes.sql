-- The notes of an admission in order, each with how many problems of the chapter in focus are present in it.
SELECT n.note_id, n.subject_id, n.category, n.note_date, n.note_time, coalesce((
    SELECT supporting_segments FROM msc_data.note_chapters c
    WHERE c.generation = %(generation)s AND c.note_id = n.note_id AND c.chapter = %(chapter)s
), 0) AS findings
FROM msc_data.notes n
WHERE n.generation = %(generation)s AND n.hadm_id = %(hadm_id)s AND n.mimic = %(mimic)s
-- A note with a date but no time, as discharge summaries are in MIMIC-III, closes its day.
ORDER BY n.note_date, n.note_time, length(n.note_id), n.note_id
