-- How many rows match, up to a limit, and their notes as the text of an array.
SELECT count(*) AS mentions, coalesce(array_agg(DISTINCT note_id), '{{}}')::text AS note_ids
FROM (SELECT note_id FROM msc_data.{table} s WHERE generation = %(generation)s AND {matches} LIMIT %(most)s) hits
