-- A clause of passing_notes. OFFSET 0 makes the planner read the note's own rows, and not all that match.
AND EXISTS (
    SELECT FROM (SELECT * FROM msc_data.{table} WHERE generation = %(generation)s AND note_id = n.note_id OFFSET 0) s
    WHERE {matches}
)
