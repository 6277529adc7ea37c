-- The labels of the segments that mention one concept of a keyword. An index serves each of the four ways.
SELECT coalesce(array_agg(label_id), '{}')::text
FROM msc_data.segment_labels
WHERE generation = %(generation)s
  AND (code LIKE %(pattern)s OR code = ANY(%(codes)s) OR term = ANY(%(terms)s)
       OR (term = ANY(%(terms_if_uncoded)s) AND code IS NULL))
  AND (code IS NULL OR code <> ALL(%(other_codes)s))
  AND (kind = 'problem' OR NOT %(only_problems)s)
  AND (%(chapter)s IS NULL OR chapter = %(chapter)s)
  AND %(assertion)s IN ('any', msc_data.assertion_of(assertion, negated, topic))
