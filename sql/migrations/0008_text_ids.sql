-- Patients and encounters get text ids, which are unique within a `source`. The views keep MIMIC's numeric columns.
-- Segments and passages are stored in less space, and a note's HTML is drawn when it is read.
--
-- The published notes, segments and passages are rewritten, but not their texts.

-- Only the published generation is carried over. The new code would neither resume nor roll back to any other.
DO $$
DECLARE
    hidden integer;
    name text;
BEGIN
    FOR hidden IN DELETE FROM msc_data.generations
                  WHERE generation IS DISTINCT FROM (SELECT generation FROM msc_data.publication) RETURNING generation LOOP
        FOREACH name IN ARRAY '{notes,note_texts,note_segments,note_passages,note_sections,note_chapters,note_codes}'::text[] LOOP
            EXECUTE format('DROP TABLE msc_data.%I', name || '_' || hidden);
        END LOOP;
        FOREACH name IN ARRAY '{term_counts,header_counts,admissions,admission_chapters,keywords}'::text[] LOOP
            EXECUTE format('DELETE FROM msc_data.%I WHERE generation = %s', name, hidden);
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

-- Most of what a segment says is the same in thousands of notes, so it is stored once, as a label.
-- That halves the largest table, and one index on a number stands in for three on text.
CREATE TABLE msc_data.segment_labels (
    label_id bigint NOT NULL,
    generation integer NOT NULL,
    negated boolean NOT NULL,
    chapter text COLLATE "C" NOT NULL,
    kind text COLLATE "C" NOT NULL,
    assertion text COLLATE "C",  -- null before revision 0004
    topic text COLLATE "C",
    term text COLLATE "C" NOT NULL,
    code text COLLATE "C",
    mark text,  -- the opening tag in colored_notes.html; null where the HTML is stored
    -- As columns, these have statistics for the filters of users.
    icd_category text COLLATE "C" GENERATED ALWAYS AS (left(code, 3)) STORED,
    -- The `assertion` of msc.note_segments. For old rows it goes by `negated` alone, so that they read as before.
    shown_assertion text COLLATE "C"
        GENERATED ALWAYS AS (coalesce(assertion, CASE WHEN negated THEN 'absent' ELSE 'present' END)) STORED,
    PRIMARY KEY (label_id, generation)
) PARTITION BY LIST (generation);
CREATE INDEX ON msc_data.segment_labels (term);
CREATE INDEX ON msc_data.segment_labels (code);
CREATE INDEX ON msc_data.segment_labels (icd_category);

CREATE TABLE msc_data.segment_spans (
    label_id bigint NOT NULL,
    generation integer NOT NULL,
    start_offset integer NOT NULL,
    end_offset integer NOT NULL,
    score real NOT NULL,
    note_id text COLLATE "C" NOT NULL
) PARTITION BY LIST (generation);

-- Passages are read only by note, so a note's passages share one row.
CREATE TABLE msc_data.passage_lists (
    generation integer NOT NULL,
    note_id text COLLATE "C" NOT NULL,
    start_offsets integer[] NOT NULL,
    end_offsets integer[] NOT NULL,
    scores real[] NOT NULL,
    positions smallint[] NOT NULL  -- of their chapters
) PARTITION BY LIST (generation);

DO $$
DECLARE
    shown integer := (SELECT generation FROM msc_data.publication);
    name text;
BEGIN
    FOREACH name IN ARRAY '{segment_labels,segment_spans,passage_lists}'::text[] LOOP
        EXIT WHEN shown IS NULL;
        EXECUTE format('CREATE TABLE msc_data.%I PARTITION OF msc_data.%I FOR VALUES IN (%s)', name || '_' || shown, name, shown);
    END LOOP;
END $$;

SET LOCAL work_mem = '256MB';
INSERT INTO msc_data.segment_labels (label_id, generation, negated, chapter, kind, assertion, topic, term, code)
SELECT row_number() OVER (), generation, negated, chapter, kind, assertion, topic, term, code
FROM msc_data.note_segments
GROUP BY generation, negated, chapter, kind, assertion, topic, term, code;
ANALYZE msc_data.segment_labels;

INSERT INTO msc_data.segment_spans
SELECT l.label_id, s.generation, s.start_offset, s.end_offset, s.score, s.note_id
FROM msc_data.note_segments s
JOIN msc_data.segment_labels l
    ON (l.negated, l.chapter, l.kind, coalesce(l.assertion, ''), coalesce(l.topic, ''), l.term, coalesce(l.code, ''))
     = (s.negated, s.chapter, s.kind, coalesce(s.assertion, ''), coalesce(s.topic, ''), s.term, coalesce(s.code, ''));
CREATE INDEX ON msc_data.segment_spans (note_id);
CREATE INDEX ON msc_data.segment_spans (label_id);

INSERT INTO msc_data.passage_lists
SELECT generation, note_id, array_agg(start_offset), array_agg(end_offset), array_agg(score), array_agg(position)
FROM msc_data.note_passages JOIN msc.chapters USING (chapter)
GROUP BY generation, note_id;
ALTER TABLE msc_data.passage_lists ADD PRIMARY KEY (note_id, generation);

-- With the note's id in it, this index took as much space as half of its table.
DROP INDEX msc_data.note_chapters_chapter_note_id_idx;
CREATE INDEX ON msc_data.note_chapters (chapter);

ALTER TABLE msc_data.note_texts ALTER html DROP NOT NULL;  -- only results from before this revision have it

-- Views of the same names take the place of the two old tables. msc.note_nlp is then defined again, as it was.
DO $$
DECLARE
    note_nlp text := pg_get_viewdef('msc.note_nlp');
BEGIN
    ALTER TABLE msc_data.note_segments RENAME TO old_note_segments;
    CREATE VIEW msc_data.note_segments AS
    SELECT * FROM msc_data.segment_spans JOIN msc_data.segment_labels USING (label_id, generation);
    EXECUTE 'CREATE OR REPLACE VIEW msc.note_nlp AS ' || note_nlp;
END $$;

ALTER TABLE msc_data.note_passages RENAME TO old_note_passages;
CREATE VIEW msc_data.note_passages AS
SELECT generation, note_id, start_offset, end_offset, score, chapter
FROM msc_data.passage_lists
CROSS JOIN unnest(start_offsets, end_offsets, scores, positions) passage (start_offset, end_offset, score, position)
JOIN msc.chapters USING (position);

-- Stripping the tags of a note's HTML and unescaping gives the note back.
-- The text is cut at each edge of a segment or header. It is also cut every 1,024 characters, so that each run of text
-- lies within one of `pieces_of`, and the time stays linear. Bold goes around single runs, and so always nests.
CREATE VIEW msc_data.note_html AS
SELECT t.generation, t.note_id, t.text, coalesce(t.html, (
    WITH edges (place, rank, tag, headers) AS (
        SELECT edge.*
        FROM msc_data.note_segments s, LATERAL (VALUES (s.end_offset, 0, '</mark>', 0), (s.start_offset, 1, s.mark, 0)) edge
        WHERE (s.note_id, s.generation) = (t.note_id, t.generation)
        UNION ALL
        SELECT edge.*
        FROM msc_data.note_sections s, LATERAL (VALUES (s.header_start, 2, '', 1), (s.header_end, 2, '', -1)) edge
        WHERE (s.note_id, s.generation) = (t.note_id, t.generation) AND s.header_start IS NOT NULL
        UNION ALL
        SELECT generate_series(0, length(t.text), 1024), 2, '', 0
    ),
    runs AS (
        SELECT place, rank, tag, sum(headers) OVER in_order > 0 AS is_bold, coalesce(substr(
            (SELECT msc_data.pieces_of(t.text, 1024, 0)) ->> (place / 1024), place % 1024 + 1,
            coalesce(lead(place) OVER in_order - place, 1024)
        ), '') AS run
        FROM edges
        WINDOW in_order AS (ORDER BY place, rank ROWS UNBOUNDED PRECEDING)
    ),
    tagged AS (
        SELECT string_agg(tag || CASE WHEN is_bold AND run <> '' THEN '<b>' || escaped || '</b>' ELSE escaped END, ''
                          ORDER BY place, rank, run) AS html
        FROM runs, replace(replace(replace(run, '&', '&amp;'), '<', '&lt;'), '>', '&gt;') AS escaped
    )
    -- A browser would turn a raw CR into LF. An escaped one breaks no line, so one with no LF after it needs a <br>.
    SELECT '<div style="white-space:pre-wrap">' || CASE WHEN strpos(html, E'\r') = 0 THEN html ELSE
               replace(regexp_replace(html, '\r(?!(?:<[^>]*>)*\n)', '\&<br>', 'g'), E'\r', '&#13;')
           END || '</div>'
    FROM tagged
)) AS html
FROM msc_data.note_texts t;

-- Views --------------------------------------------------------------------------------------------------------
-- Each is replaced in place, with its new columns last, so that its grants and the views of users stay.

-- With no join, min(patient_id) and the like can be read from an index.
CREATE OR REPLACE VIEW msc.notes AS
SELECT n.note_id, CASE WHEN n.source <> 'mimic4' THEN msc_data.number_of(n.note_id) END AS row_id,
       msc_data.mimic_of(n.source) AS mimic, n.subject_id, n.hadm_id,
       n.category, n.note_date, n.note_time, n.characters, n.split,
       (SELECT colorer_version FROM msc_data.generations JOIN msc_data.publication USING (generation)) AS colorer_version,
       (SELECT sections_version FROM msc_data.generations JOIN msc_data.publication USING (generation)) AS sections_version,
       (SELECT viewer_url FROM msc_data.site) || 'notes/' || msc_data.path_of(n.note_id) AS viewer_url,
       n.source, n.patient_id, n.encounter_id
FROM msc_data.notes n
WHERE n.generation = (SELECT generation FROM msc_data.publication);

CREATE OR REPLACE VIEW msc.colored_notes AS
SELECT t.note_id, n.subject_id, n.hadm_id, t.html, t.text, n.patient_id, n.encounter_id
FROM msc_data.note_html t
LEFT JOIN msc_data.notes n USING (note_id, generation)
WHERE t.generation = (SELECT generation FROM msc_data.publication);

CREATE OR REPLACE VIEW msc.note_segments AS
SELECT s.note_id, n.subject_id, n.hadm_id, s.start_offset, s.end_offset, s.chapter, s.score, s.negated, s.topic,
       s.kind, s.code, s.icd_category, s.shown_assertion AS assertion, n.patient_id, n.encounter_id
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

DROP TABLE msc_data.old_note_segments, msc_data.old_note_passages;
ALTER TABLE msc_data.notes DROP old_subject_id, DROP old_hadm_id, DROP mimic;
ALTER TABLE msc_data.billing DROP hadm_id, DROP mimic;
ALTER TABLE msc_data.admissions DROP old_subject_id, DROP old_hadm_id, DROP mimic;
ALTER TABLE msc_data.admission_chapters DROP subject_id, DROP hadm_id, DROP mimic;
ANALYZE msc_data.notes, msc_data.billing, msc_data.admissions, msc_data.admission_chapters,
    msc_data.segment_spans, msc_data.passage_lists;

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

-- A new correction of "failure" must not take "heart failure" away unasked. Stored corrections keep their value.
ALTER TABLE msc.term_corrections ALTER in_longer_names SET DEFAULT false;
