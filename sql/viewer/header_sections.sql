SELECT header, sum(sections)::bigint AS sections
FROM msc_data.header_counts
WHERE generation = %(generation)s AND header = ANY(%(headers)s::text[])
GROUP BY header
