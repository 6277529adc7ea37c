-- The published notes that a rollback to another generation will hide, because it lacks them or their present form.
INSERT INTO msc_data.due_notes
SELECT note_id FROM msc_data.notes WHERE generation = %(published)s
EXCEPT (
    SELECT note_id FROM msc_data.notes WHERE generation = %(generation)s
    EXCEPT SELECT note_id FROM msc_data.outdated_notes WHERE generation = %(generation)s
)
ON CONFLICT DO NOTHING
