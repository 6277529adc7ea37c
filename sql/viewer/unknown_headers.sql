-- One page of the headers in doubt, or of all those that hold the words. The view's grouping gets the page alone,
-- since a large corpus has a long tail of rare headers.
WITH page AS (
    SELECT header, count(*) OVER () AS total
    FROM msc_data.header_counts
    WHERE generation = %(generation)s AND strpos(header, %(words)s) > 0 AND (doubtful_sections > 0 OR %(words)s <> '')
      AND header <> ALL(%(corrected)s::text[])
    GROUP BY header
    ORDER BY sum(doubtful_sections) DESC, header
    LIMIT %(limit)s OFFSET %(offset)s
)
SELECT header, topic, sections, doubtful_sections, patients, (SELECT max(total) FROM page) AS total
FROM msc_data.uncorrected_headers
WHERE header = ANY(ARRAY(SELECT header FROM page))
ORDER BY doubtful_sections DESC, header
