SELECT access_id, accessed_at, reader, page, note_id
FROM msc_data.note_accesses
WHERE (%(before)s IS NULL OR access_id < %(before)s)
  AND (%(reader)s IS NULL OR lower(reader) = lower(%(reader)s))
  AND (%(note)s IS NULL OR note_id IN (%(note)s, btrim(%(note)s)))
ORDER BY access_id DESC
LIMIT %(limit)s
