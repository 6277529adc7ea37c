-- A clause of passing_notes. Under an OR with a null test, EXISTS could not be planned as a join.
AND EXISTS (
    SELECT FROM msc_data.note_chapters c
    WHERE c.generation = %(generation)s AND c.note_id = n.note_id AND c.note_id > {after}
      AND c.chapter = %(chapter)s AND c.supporting_segments > 0
)
