-- The note of each segment that matches, up to a limit.
SELECT s.note_id FROM msc_data.note_segments s WHERE s.generation = %(generation)s AND {matches} LIMIT %(most)s
