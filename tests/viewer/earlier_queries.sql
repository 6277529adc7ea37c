-- The queries of the manual before it had text ids. Users have copied them, so they must keep working.

SELECT subject_id, count(*) AS mentions
FROM msc.note_segments
WHERE icd_category = 'I50' AND kind = 'problem' AND assertion = 'present'
GROUP BY subject_id;

SELECT s.category, c.name, round(100 * s.note_share) AS percent_of_notes, s.segments
FROM msc.chapter_share_by_category s
JOIN msc.chapters c USING (chapter)
ORDER BY s.category, s.note_share DESC;

SELECT stay_day,
       max(note_share) FILTER (WHERE chapter = '390-459') AS circulatory,
       max(note_share) FILTER (WHERE chapter = '460-519') AS respiratory
FROM msc.chapter_share_by_stay_day
WHERE stay_day <= 14
GROUP BY stay_day
ORDER BY stay_day;

SELECT c.name, a.found, a.billed, a.supporting_segments
FROM msc.admission_chapters a
JOIN msc.chapters c USING (chapter)
WHERE a.hadm_id = (SELECT min(hadm_id) FROM msc.notes)
ORDER BY c.position;

SELECT hadm_id, chapter, supporting_segments, probability
FROM msc.uncoded_chapters
WHERE found
ORDER BY supporting_segments DESC, probability DESC
LIMIT 100;

SELECT chapter, topic, segments, round(100.0 * negated_segments / segments) AS percent_negated
FROM msc.chapter_by_topic
ORDER BY chapter, segments DESC;

SELECT c.name, string_agg(k.word, ', ' ORDER BY k.rank) AS keywords
FROM msc.keywords k
JOIN msc.chapters c USING (chapter)
WHERE k.rank <= 5
GROUP BY c.position, c.name
ORDER BY c.position;

SELECT kind, created_at, version, state, name, value, baseline
FROM msc.model_quality
WHERE name IN ('admission_micro_f1', 'accuracy') AND NOT is_trial
ORDER BY kind, created_at;

SELECT n.note_date, n.category, string_agg(c.chapter, ', ' ORDER BY c.probability DESC) AS chapters, n.viewer_url
FROM msc.notes n
LEFT JOIN msc.note_chapters c USING (note_id)
WHERE n.subject_id = (SELECT min(subject_id) FROM msc.notes)
GROUP BY n.note_id, n.note_date, n.category, n.viewer_url
ORDER BY n.note_date;

SELECT s.note_id, s.topic, substr(t.text, s.start_offset + 1, s.end_offset - s.start_offset) AS section
FROM msc.note_sections s
JOIN msc.colored_notes t USING (note_id)
WHERE s.hadm_id = (SELECT min(hadm_id) FROM msc.notes) AND s.parent IS NULL
ORDER BY s.note_id, s.section;

SELECT f.note_id, f."offset", f.lexical_variant, f.term_exists, f.term_modifiers
FROM msc.note_nlp f
JOIN msc.notes n USING (note_id)
WHERE n.subject_id = (SELECT min(subject_id) FROM msc.notes);
