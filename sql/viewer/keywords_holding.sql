-- A term and the keywords that hold it, with their mentions: a search for pneumonia finds aspiration pneumonia too.
-- `term` has spaces in place of punctuation, and `typed` keeps it, as the vocabulary's terms do: crohn's disease.
SELECT term, sum(mentions)::bigint AS mentions
FROM msc_data.term_counts
WHERE generation = %(generation)s AND (%(chapter)s IS NULL OR chapter = %(chapter)s)
  AND term = ANY(array_cat(ARRAY(
      SELECT word FROM msc_data.keywords
      WHERE generation = %(generation)s
        AND strpos(regexp_replace(' ' || word || ' ', '[[:punct:] ]+', ' ', 'g'), ' ' || %(term)s || ' ') > 0
  ), ARRAY[%(term)s, %(typed)s]))
GROUP BY term
