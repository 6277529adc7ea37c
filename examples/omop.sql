-- A tiny OMOP database for docs/tutorial.md: three tables of CDM 5.4, without most of their optional columns.
-- The patients and notes are made up. Concept ids above two billion are those that OMOP leaves to each site.
CREATE SCHEMA cdm;

CREATE TABLE cdm.concept (
    concept_id integer PRIMARY KEY,
    concept_name varchar(255) NOT NULL,
    domain_id varchar(20) NOT NULL,
    vocabulary_id varchar(20) NOT NULL,
    concept_class_id varchar(20) NOT NULL,
    concept_code varchar(50) NOT NULL,
    valid_start_date date NOT NULL DEFAULT '1970-01-01',
    valid_end_date date NOT NULL DEFAULT '2099-12-31'
);
INSERT INTO cdm.concept VALUES
    (2000000001, 'Discharge summary', 'Note', 'Local', 'Doc Type', 'DS'),
    (2000000002, 'Progress note', 'Note', 'Local', 'Doc Type', 'PN');

CREATE TABLE cdm.note (
    note_id integer PRIMARY KEY,
    person_id integer NOT NULL,
    visit_occurrence_id integer,
    note_date date NOT NULL,
    note_class_concept_id integer NOT NULL,
    note_text text NOT NULL,
    note_datetime timestamp,
    note_source_value varchar(50),
    note_type_concept_id integer NOT NULL DEFAULT 0,
    encoding_concept_id integer NOT NULL DEFAULT 0,
    language_concept_id integer NOT NULL DEFAULT 0
);
INSERT INTO cdm.note VALUES
    (1, 501, 9001, '2026-04-02', 2000000002, 'Her diastolic heart failure is worse. Increase furosemide.'),
    (2, 501, 9001, '2026-04-05', 2000000001, 'She was treated for CHF, and goes home on her usual drugs for gout.'),
    (3, 502, 9002, '2026-04-09', 2000000001, 'He was treated for pneumonia. Heart failure was ruled out.');

CREATE TABLE cdm.condition_occurrence (
    condition_occurrence_id integer PRIMARY KEY,
    person_id integer NOT NULL,
    visit_occurrence_id integer,
    condition_start_date date NOT NULL,
    condition_source_value varchar(50),
    condition_source_concept_id integer,
    condition_concept_id integer NOT NULL DEFAULT 0,
    condition_type_concept_id integer NOT NULL DEFAULT 0
);
INSERT INTO cdm.condition_occurrence VALUES
    (1, 501, 9001, '2026-04-02', 'I50.33'),
    (2, 502, 9002, '2026-04-09', 'J18.9');
