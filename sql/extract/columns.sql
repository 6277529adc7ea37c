-- The columns of the tables and views that may be the source's. Unlike information_schema, the catalog also lists what
-- the role cannot read, so a missing grant is not mistaken for a missing table.
SELECT n.nspname AS schema, c.relname AS name, a.attname AS column_name, t.typcategory = 'S' AS is_text,
       CASE WHEN c.relkind IN ('r', 'p', 'm') THEN greatest(c.reltuples, 0) ELSE 0 END::bigint AS estimated_rows
FROM pg_class c
JOIN pg_namespace n ON n.oid = c.relnamespace
JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
JOIN pg_type t ON t.oid = a.atttypid
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND c.relpersistence <> 't' AND lower(c.relname) = ANY(%(names)s)
  AND n.nspname NOT IN ('msc', 'msc_data')  -- the results may share the source's database
ORDER BY n.nspname, c.relname, a.attnum
