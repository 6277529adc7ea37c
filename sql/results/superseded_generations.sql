-- Generations that will never be shown again, and that no open transaction can still see.
WITH latest_of_each_pair AS (
    SELECT DISTINCT ON (colorer_version, sections_version) generation, published_at
    FROM msc_data.generations
    WHERE published_at IS NOT NULL AND results_version = %(version)s
    ORDER BY colorer_version, sections_version, published_at DESC
),
kept AS (
    SELECT generation FROM latest_of_each_pair ORDER BY published_at DESC LIMIT 1 + %(kept)s
)
SELECT g.generation
FROM msc_data.generations g
JOIN msc_data.runs r USING (run_key)
CROSS JOIN msc_data.publication p
WHERE g.generation IS DISTINCT FROM p.generation
  AND CASE
      WHEN g.published_at IS NOT NULL THEN g.generation NOT IN (SELECT generation FROM kept)
      -- An unfinished one can be resumed until a later run has read the source.
      ELSE g.source_read_at < p.source_read_at OR r.state IN ('succeeded', 'skipped')
           OR r.active_at < now() - interval '7 days'
  END
  -- A snapshot from before the pointer moved still shows the generation. It locks only the tables that it has read
  -- so far, and would find the others empty. Autovacuum has no user, and reads no views.
  AND NOT EXISTS (
      SELECT FROM pg_stat_activity
      WHERE datname = current_database() AND usesysid IS NOT NULL AND pid <> pg_backend_pid()
        AND age(backend_xmin) >= txid_current() - g.hidden_by_txid AND g.hidden_by_txid < txid_current()
  )
ORDER BY g.generation
