-- Of the given labels, deletes those that no segment has any more.
DELETE FROM {segment_labels} l
WHERE label_id = ANY(%(label_ids)s::bigint[]) AND NOT EXISTS (SELECT FROM {segment_spans} s WHERE s.label_id = l.label_id)
