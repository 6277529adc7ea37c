-- The notes of an admission in order, each with its passages and its segments of the chapter in focus.
-- Older addresses name the source by its number, as in /admissions/3/100001.
SELECT n.note_id, n.source, n.patient_id, n.category, n.note_date, n.note_time, (
    SELECT count(*) FROM msc_data.note_passages p
    WHERE p.generation = %(generation)s AND p.note_id = n.note_id AND p.chapter = %(chapter)s
) AS passages, coalesce((
    SELECT segments FROM msc_data.note_chapters c
    WHERE c.generation = %(generation)s AND c.note_id = n.note_id AND c.chapter = %(chapter)s
), 0) AS segments
FROM msc_data.notes n
WHERE n.generation = %(generation)s AND n.encounter_id = %(encounter_id)s AND %(source)s IN (n.source, msc_data.mimic_of(n.source)::text)
-- A note with a date but no time, as discharge summaries are in MIMIC-III, closes its day.
ORDER BY n.note_date, n.note_time, length(n.note_id), n.note_id
