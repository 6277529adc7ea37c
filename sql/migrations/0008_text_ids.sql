-- Patients and encounters get text ids, which are unique within a `source`. The views keep MIMIC's numeric columns.
--
-- Only the tables that hold those ids are rewritten: notes, billing and the two summaries by admission.

-- A run that the last release left unfinished cannot be resumed: its tables lack the new columns.
DO $$
DECLARE
    unfinished integer;
    name text;
BEGIN
    FOR unfinished IN DELETE FROM msc_data.generations WHERE published_at IS NULL RETURNING generation LOOP
        FOREACH name IN ARRAY '{notes,note_texts,note_segments,note_passages,note_sections,note_chapters,note_codes}'::text[] LOOP
            EXECUTE format('DROP TABLE msc_data.%I', name || '_' || unfinished);
        END LOOP;
        FOREACH name IN ARRAY '{term_counts,header_counts,admissions,admission_chapters,keywords}'::text[] LOOP
            EXECUTE format('DELETE FROM msc_data.%I WHERE generation = %s', name, unfinished);
        END LOOP;
    END LOOP;
END $$;

-- 123 for '123', and null for 'P-7'. '007' gives null too, or it would pass for the patient '7'.
CREATE FUNCTION msc_data.number_of(id text) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN id !~ '^(0|-?[1-9][0-9]*)$' OR length(id) > 20 THEN NULL
            WHEN length(id) < 19 OR id::numeric BETWEEN -9223372036854775808 AND 9223372036854775807 THEN id::bigint
       END;

CREATE FUNCTION msc_data.mimic_of(source text) RETURNS smallint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE source WHEN 'mimic3' THEN 3::smallint WHEN 'mimic4' THEN 4::smallint END;

-- An id as it stands in the viewer's addresses: 'a/b' is 'a~2Fb'. msc_lib/viewer/addresses.py says why.
CREATE FUNCTION msc_data.path_of(id text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN id ~ '^[A-Za-z0-9_-][A-Za-z0-9_.-]*$' THEN id ELSE (
    SELECT string_agg(
        CASE WHEN letter ~ '[A-Za-z0-9_-]' OR (letter = '.' AND place > 1) THEN letter
             ELSE regexp_replace(upper(encode(convert_to(letter, 'UTF8'), 'hex')), '..', '~\&', 'g')
        END, '' ORDER BY place)
    FROM string_to_table(id, NULL) WITH ORDINALITY letters (letter, place)
) END;

-- Tables -------------------------------------------------------------------------------------------------------
-- ALTER ... TYPE ... USING fills a column in one pass, and leaves no dead rows as UPDATE would.
-- The old columns go last, when no view reads them.

ALTER TABLE msc_data.notes ADD source text, ADD patient_id text, ADD encounter_id text;
ALTER TABLE msc_data.notes
    ALTER source TYPE text COLLATE "C" USING 'mimic' || mimic, ALTER source SET NOT NULL,
    ALTER patient_id TYPE text COLLATE "C" USING subject_id::text, ALTER patient_id SET NOT NULL,
    ALTER encounter_id TYPE text COLLATE "C" USING hadm_id::text;

ALTER TABLE msc_data.billing DROP CONSTRAINT billing_pkey, ADD encounter_id text, ADD source text;
ALTER TABLE msc_data.billing
    ALTER encounter_id TYPE text COLLATE "C" USING hadm_id::text,
    ALTER source TYPE text COLLATE "C" USING 'mimic' || mimic,
    ADD PRIMARY KEY (encounter_id, source);

ALTER TABLE msc_data.admissions DROP CONSTRAINT admissions_pkey, ADD encounter_id text, ADD source text, ADD patient_id text;
ALTER TABLE msc_data.admissions
    ALTER encounter_id TYPE text COLLATE "C" USING hadm_id::text,
    ALTER source TYPE text COLLATE "C" USING 'mimic' || mimic,
    ALTER patient_id TYPE text COLLATE "C" USING subject_id::text,
    ADD PRIMARY KEY (generation, encounter_id, source, patient_id);

ALTER TABLE msc_data.admission_chapters
    DROP CONSTRAINT admission_chapters_pkey, ADD encounter_id text, ADD source text, ADD patient_id text;
ALTER TABLE msc_data.admission_chapters
    ALTER encounter_id TYPE text COLLATE "C" USING hadm_id::text,
    ALTER source TYPE text COLLATE "C" USING 'mimic' || mimic,
    ALTER patient_id TYPE text COLLATE "C" USING subject_id::text,
    ADD PRIMARY KEY (generation, encounter_id, source, patient_id, chapter);

-- The numbers are stored, so that they have indexes and statistics for the joins of users.
DROP INDEX msc_data.notes_subject_id_idx, msc_data.notes_hadm_id_idx, msc_data.admissions_subject_id_idx;
ALTER TABLE msc_data.notes RENAME subject_id TO old_subject_id;
ALTER TABLE msc_data.notes RENAME hadm_id TO old_hadm_id;
ALTER TABLE msc_data.notes
    ADD subject_id bigint GENERATED ALWAYS AS (msc_data.number_of(patient_id)) STORED,
    ADD hadm_id bigint GENERATED ALWAYS AS (msc_data.number_of(encounter_id)) STORED;
CREATE INDEX ON msc_data.notes (patient_id);
CREATE INDEX ON msc_data.notes (encounter_id);
CREATE INDEX ON msc_data.notes (subject_id);
CREATE INDEX ON msc_data.notes (hadm_id);

ALTER TABLE msc_data.admissions RENAME subject_id TO old_subject_id;
ALTER TABLE msc_data.admissions RENAME hadm_id TO old_hadm_id;
ALTER TABLE msc_data.admissions
    ADD subject_id bigint GENERATED ALWAYS AS (msc_data.number_of(patient_id)) STORED,
    ADD hadm_id bigint GENERATED ALWAYS AS (msc_data.number_of(encounter_id)) STORED;
CREATE INDEX ON msc_data.admissions (patient_id);
CREATE INDEX ON msc_data.admissions (subject_id);
CREATE INDEX ON msc_data.admissions (hadm_id);

-- Views --------------------------------------------------------------------------------------------------------
-- Each is replaced in place, with its new columns last, so that its grants and the views of users stay.

CREATE OR REPLACE VIEW msc.notes AS
SELECT n.note_id, CASE WHEN n.source <> 'mimic4' THEN msc_data.number_of(n.note_id) END AS row_id,
       msc_data.mimic_of(n.source) AS mimic, n.subject_id, n.hadm_id,
       n.category, n.note_date, n.note_time, n.characters, n.split, g.colorer_version, g.sections_version,
       (SELECT viewer_url FROM msc_data.site) || 'notes/' || msc_data.path_of(n.note_id) AS viewer_url,
       n.source, n.patient_id, n.encounter_id
FROM msc_data.notes n
LEFT JOIN msc_data.generations g USING (generation)
WHERE n.generation = (SELECT generation FROM msc_data.publication);

CREATE OR REPLACE VIEW msc.colored_notes AS
SELECT t.note_id, n.subject_id, n.hadm_id, t.html, t.text, n.patient_id, n.encounter_id
FROM msc_data.note_texts t
LEFT JOIN msc_data.notes n USING (note_id, generation)
WHERE t.generation = (SELECT generation FROM msc_data.publication);

CREATE OR REPLACE VIEW msc.note_segments AS
SELECT s.note_id, n.subject_id, n.hadm_id, s.start_offset, s.end_offset, s.chapter, s.score, s.negated, s.topic,
       s.kind, s.code, left(s.code, 3) AS icd_category,
       coalesce(s.assertion, CASE WHEN s.negated THEN 'absent' ELSE 'present' END) AS assertion,
       n.patient_id, n.encounter_id
FROM msc_data.note_segments s
LEFT JOIN msc_data.notes n USING (note_id, generation)
WHERE s.generation = (SELECT generation FROM msc_data.publication);

CREATE OR REPLACE VIEW msc.note_passages AS
SELECT p.note_id, n.subject_id, n.hadm_id, p.start_offset, p.end_offset, p.chapter, p.score, n.patient_id, n.encounter_id
FROM msc_data.note_passages p
LEFT JOIN msc_data.notes n USING (note_id, generation)
WHERE p.generation = (SELECT generation FROM msc_data.publication);

CREATE OR REPLACE VIEW msc.note_sections AS
SELECT s.note_id, n.subject_id, n.hadm_id, s.section, s.parent, s.start_offset, s.end_offset, s.header_start,
       s.header_end, s.topic, s.score, n.patient_id, n.encounter_id
FROM msc_data.note_sections s
LEFT JOIN msc_data.notes n USING (note_id, generation)
WHERE s.generation = (SELECT generation FROM msc_data.publication);

CREATE OR REPLACE VIEW msc.note_chapters AS
SELECT c.note_id, n.subject_id, n.hadm_id, c.chapter, c.probability, (b.chapters >> l.position) & 1 = 1 AS billed,
       n.patient_id, n.encounter_id
FROM msc_data.note_chapters c
LEFT JOIN msc_data.notes n USING (note_id, generation)
LEFT JOIN msc_data.billing b USING (encounter_id, source)
LEFT JOIN msc.chapters l USING (chapter)
WHERE c.predicted AND c.generation = (SELECT generation FROM msc_data.publication);

CREATE OR REPLACE VIEW msc.note_codes AS
SELECT c.note_id, n.subject_id, n.hadm_id, c.code, c.icd_version, c.probability, n.patient_id, n.encounter_id
FROM msc_data.note_codes c
LEFT JOIN msc_data.notes n USING (note_id, generation)
WHERE c.generation = (SELECT generation FROM msc_data.publication);

-- The ids that admission_chapters has no index on come from admissions, which has.
CREATE OR REPLACE VIEW msc.admission_chapters AS
SELECT a.hadm_id, msc_data.mimic_of(c.source) AS mimic, a.subject_id, c.chapter, c.predicted_notes > 0 AS found,
       (b.chapters >> l.position) & 1 = 1 AS billed, c.predicted_notes, c.segments, c.supporting_segments, c.probability,
       c.source, a.patient_id, c.encounter_id
FROM msc_data.admission_chapters c
LEFT JOIN msc_data.admissions a USING (generation, encounter_id, source, patient_id)
LEFT JOIN msc_data.billing b USING (encounter_id, source)
LEFT JOIN msc.chapters l USING (chapter)
WHERE c.generation = (SELECT generation FROM msc_data.publication)
UNION ALL
SELECT a.hadm_id, msc_data.mimic_of(a.source), a.subject_id, l.chapter, false, true, 0::bigint, 0::bigint, 0::bigint,
       NULL::real, a.source, a.patient_id, a.encounter_id
FROM msc_data.admissions a
JOIN msc_data.billing b USING (encounter_id, source)
JOIN msc.chapters l ON (b.chapters >> l.position) & 1 = 1
WHERE a.generation = (SELECT generation FROM msc_data.publication)
  AND NOT EXISTS (
      SELECT FROM msc_data.admission_chapters c
      WHERE (c.generation, c.encounter_id, c.source, c.patient_id, c.chapter)
          = (a.generation, a.encounter_id, a.source, a.patient_id, l.chapter)
  );

CREATE OR REPLACE VIEW msc.uncoded_chapters AS
SELECT a.hadm_id, msc_data.mimic_of(c.source) AS mimic, a.subject_id, c.chapter, c.predicted_notes > 0 AS found,
       c.supporting_segments, c.probability, c.source, a.patient_id, c.encounter_id
FROM msc_data.admission_chapters c
LEFT JOIN msc_data.admissions a USING (generation, encounter_id, source, patient_id)
JOIN msc_data.billing b USING (encounter_id, source)
JOIN msc.chapters l USING (chapter)
WHERE c.generation = (SELECT generation FROM msc_data.publication)
  AND c.supporting_segments > 0 AND (b.chapters >> l.position) & 1 = 0;

ALTER TABLE msc_data.notes DROP old_subject_id, DROP old_hadm_id, DROP mimic;
ALTER TABLE msc_data.billing DROP hadm_id, DROP mimic;
ALTER TABLE msc_data.admissions DROP old_subject_id, DROP old_hadm_id, DROP mimic;
ALTER TABLE msc_data.admission_chapters DROP subject_id, DROP hadm_id, DROP mimic;
ANALYZE msc_data.notes, msc_data.billing, msc_data.admissions, msc_data.admission_chapters;

-- Comments -----------------------------------------------------------------------------------------------------

CREATE FUNCTION msc_data.id_comments() RETURNS jsonb LANGUAGE sql IMMUTABLE RETURN '{
    "note_id": "The id of the note in the source",
    "source": "The layout that the row was read from: mimic3, mimic4, omop or site",
    "patient_id": "The id of the patient in the source",
    "encounter_id": "The id of the admission or visit in the source; null for a note that belongs to none",
    "subject_id": "patient_id as a number; null where it is not one, as with P-7 or 007",
    "hadm_id": "encounter_id as a number; null where it is not one",
    "row_id": "note_id as a number, for joins to noteevents in MIMIC-III; null where it is not one, and in MIMIC-IV",
    "mimic": "3 or 4: the MIMIC that the row comes from; null for other sources"}'::jsonb;

-- From here on, `describe` knows the ids too.
ALTER PROCEDURE msc_data.describe RENAME TO describe_without_ids;
CREATE PROCEDURE msc_data.describe(relation regclass, purpose text, columns jsonb DEFAULT '{}')
LANGUAGE plpgsql AS $$
BEGIN
    CALL msc_data.describe_without_ids(relation, purpose, msc_data.id_comments() || columns);
END $$;

DO $$
DECLARE
    relation regclass;
    columns jsonb;
BEGIN
    FOR relation, columns IN
        SELECT attrelid, jsonb_object_agg(key, value)
        FROM pg_attribute JOIN jsonb_each(msc_data.id_comments()) ON key = attname
        WHERE attrelid = ANY('{msc.notes,msc.colored_notes,msc.note_segments,msc.note_passages,msc.note_sections,
                               msc.note_chapters,msc.note_codes,msc.note_nlp,msc.admission_chapters,msc.uncoded_chapters,
                               msc.skipped_notes,msc.evidence_spans}'::regclass[])
        GROUP BY attrelid
    LOOP
        CALL msc_data.describe_columns(relation, columns);
    END LOOP;
END $$;
COMMENT ON COLUMN msc.notes.note_date IS
    'The chart date, where the source has one. MIMIC shifts dates for each patient, so compare them within one patient only';
