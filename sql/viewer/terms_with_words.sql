-- The published terms that have all these words. The expression is that of an index.
SELECT DISTINCT term
FROM msc_data.term_counts
WHERE generation = %(generation)s AND string_to_array(translate(term, '''-/.', '    '), ' ') @> %(words)s::text[]
