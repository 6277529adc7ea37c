-- Those of every version, or of one.
SELECT * FROM msc.model_decisions WHERE %(version)s IS NULL OR version = %(version)s ORDER BY decided_at DESC
