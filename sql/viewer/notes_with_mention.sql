-- The note of each segment that matches, up to a limit.
SELECT s.note_id FROM msc_data.segment_spans s WHERE s.generation = %(generation)s AND {matches} LIMIT %(most)s
