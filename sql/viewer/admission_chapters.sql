SELECT chapter, supporting_segments AS findings, billed
FROM msc.admission_chapters
WHERE hadm_id = %(hadm_id)s AND mimic = %(mimic)s
ORDER BY findings DESC, chapter
