INSERT INTO msc.term_corrections (wording, category, code, chapter, kind, in_longer_names, corrected_by)
VALUES (%(wording)s, %(category)s, %(code)s, %(chapter)s, %(kind)s, %(in_longer_names)s, %(editor)s)
ON CONFLICT (wording, coalesce(category, '')) DO UPDATE SET
    (code, chapter, kind, in_longer_names, corrected_by, corrected_at) =
    (excluded.code, excluded.chapter, excluded.kind, excluded.in_longer_names, excluded.corrected_by, now())
