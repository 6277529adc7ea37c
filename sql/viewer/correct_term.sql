INSERT INTO msc.term_corrections (wording, category, code, chapter, kind, corrected_by)
VALUES (%(wording)s, %(category)s, %(code)s, %(chapter)s, %(kind)s, %(editor)s)
ON CONFLICT (wording, coalesce(category, '')) DO UPDATE SET
    (code, chapter, kind, corrected_by, corrected_at) =
    (excluded.code, excluded.chapter, excluded.kind, excluded.corrected_by, now())
