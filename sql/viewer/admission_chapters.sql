SELECT chapter, supporting_segments AS findings, billed
FROM msc.admission_chapters
WHERE encounter_id = %(encounter_id)s AND source = %(source)s
ORDER BY findings DESC, chapter
