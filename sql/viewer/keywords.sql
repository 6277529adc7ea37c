-- The first keywords of every chapter, or of one; of both kinds, or of one.
SELECT k.*
FROM msc.chapters l, LATERAL (
    SELECT chapter, rank, word, kind, count, patients, in_icd_descriptions
    FROM msc_data.keywords
    WHERE generation = %(generation)s AND chapter = l.chapter AND (%(kind)s IS NULL OR kind = %(kind)s)
    ORDER BY rank
    LIMIT %(limit)s
) k
WHERE %(chapter)s IS NULL OR l.chapter = %(chapter)s
ORDER BY k.chapter, k.rank
