-- The tables that `msc load` fills from a site's own layout. Split notes are joined by then.
CREATE TABLE IF NOT EXISTS msc_load.notes (
    note_id text PRIMARY KEY,
    patient_id text NOT NULL,
    encounter_id text,
    category text,
    "time" timestamp,
    format text,
    text text COMPRESSION lz4
);

CREATE TABLE IF NOT EXISTS msc_load.diagnoses (patient_id text, encounter_id text NOT NULL, code text, code_system text);
