-- Each of our tables that has one of the columns, with the first that it has. A user may have tables in msc too.
SELECT DISTINCT ON (c.oid) n.nspname AS schema, c.relname AS name, a.attname AS column_name
FROM pg_class c
JOIN pg_namespace n ON n.oid = c.relnamespace
JOIN pg_attribute a ON a.attrelid = c.oid AND a.attname = ANY(%(columns)s) AND NOT a.attisdropped
WHERE c.relkind = 'r' AND (n.nspname = 'msc_data' OR (n.nspname, c.relname) = ('msc', 'evidence_spans'))
  AND c.relname !~ %(partitioned)s AND c.relname <> ALL(%(left_out)s)
ORDER BY c.oid, array_position(%(columns)s, a.attname::text)
