-- The tables that `msc load` fills from OMOP's files, with only the columns that msc reads.
CREATE TABLE IF NOT EXISTS msc_load.note (
    note_id text PRIMARY KEY,
    person_id text NOT NULL,
    visit_occurrence_id text,
    note_date timestamp,
    note_datetime timestamp,
    note_class_concept_id integer,
    note_source_value text,
    note_text text COMPRESSION lz4
);

CREATE TABLE IF NOT EXISTS msc_load.condition_occurrence (
    condition_occurrence_id text,
    person_id text NOT NULL,
    visit_occurrence_id text NOT NULL,
    condition_source_value text,
    condition_source_concept_id integer
);

CREATE TABLE IF NOT EXISTS msc_load.concept (
    concept_id integer PRIMARY KEY,
    concept_name text,
    vocabulary_id text,
    concept_code text
);
