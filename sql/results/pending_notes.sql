-- The notes to annotate: those that the base lacks or holds in an outdated form. A run's filter limits only which
-- notes are added, so a note that is published or due is annotated whether or not it is selected.
COPY (
    SELECT i.source_table, i.note_id, replace(i.text_hash::text, '-', '') AS text_hash, i.patient_id, i.encounter_id
    FROM inventory i
    LEFT JOIN msc_data.notes base ON base.generation = {base} AND base.note_id = i.note_id
    LEFT JOIN msc_data.outdated_notes outdated ON outdated.generation = {base} AND outdated.note_id = i.note_id
    WHERE i.skip_reason IS NULL
      AND (base.note_id IS NULL OR outdated.note_id IS NOT NULL)
      AND (i.selected
           OR EXISTS (SELECT FROM msc_data.notes shown WHERE shown.generation = {published} AND shown.note_id = i.note_id)
           OR EXISTS (SELECT FROM msc_data.due_notes due WHERE due.note_id = i.note_id))
    ORDER BY i.ctid
) TO STDOUT (FORMAT csv, HEADER, FORCE_QUOTE *)
