-- Keeps one row of each label. Every shard that used a label has written a copy of it.
DELETE FROM {labels} WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM (SELECT ctid, row_number() OVER (PARTITION BY label_id) AS copy FROM {labels}) copies WHERE copy > 1
))
