-- Each chapter's keywords. Specificity is the mean score of a term's mentions in the chapter, times the share of
-- its mentions that fall in the chapter. The log of its patients puts a common term ahead of an equally sure rare one.
-- A related term counts half, or organs and drugs, which nearly every note names, would crowd the problems out.
WITH scored AS (
    SELECT chapter, term, kind, mentions, patients,
           score_thousandths / 1000.0 / sum(mentions) OVER (PARTITION BY term) AS specificity
    FROM msc_data.term_counts
    -- A term that starts with a space is a wording that an editor typed. It is note text, so never a keyword.
    WHERE generation = %(generation)s AND NOT starts_with(term, ' ')
),
-- A term that is a problem in some notes and related in others is listed once, as its commoner kind.
listed AS (
    SELECT DISTINCT ON (chapter, term) *
    FROM scored
    WHERE patients >= %(min_patients)s
    ORDER BY chapter, term, mentions DESC, kind
),
ranked AS (
    SELECT chapter,
           row_number() OVER (
               PARTITION BY chapter
               ORDER BY specificity ^ 3 * ln(1 + patients) * CASE kind WHEN 'related' THEN 0.5 ELSE 1 END DESC, term
           ) AS rank,
           term AS word, kind, mentions AS count, patients, specificity::real
    FROM listed
)
SELECT * FROM ranked WHERE rank <= %(per_chapter)s
