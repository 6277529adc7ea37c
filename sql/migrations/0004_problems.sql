-- Each segment's kind, code and assertion, the codes of each note, and what keeps a publication true to the source.
--
-- No table of notes or segments is rewritten: a new column with a constant default changes only the catalog.
-- Rows from before this revision have a null assertion, and the views read them as they did then.

-- Comments the columns that a relation has gained, or whose meaning has changed.
CREATE PROCEDURE msc_data.describe_columns(relation regclass, columns jsonb)
LANGUAGE plpgsql AS $$
DECLARE
    name text;
BEGIN
    FOR name IN SELECT jsonb_object_keys(columns) LOOP
        EXECUTE format('COMMENT ON COLUMN %s.%I IS %L', relation, name, columns ->> name);
    END LOOP;
END $$;

-- Tables -------------------------------------------------------------------------------------------------------

-- A run that the last release left unfinished cannot be resumed: its tables lack the new columns.
DO $$
DECLARE
    unfinished integer;
    name text;
BEGIN
    FOR unfinished IN DELETE FROM msc_data.generations WHERE published_at IS NULL RETURNING generation LOOP
        FOREACH name IN ARRAY ARRAY['notes', 'note_texts', 'note_segments', 'note_sections', 'note_chapters'] LOOP
            EXECUTE format('DROP TABLE msc_data.%I', name || '_' || unfinished);
        END LOOP;
        FOREACH name IN ARRAY ARRAY['term_counts', 'header_counts', 'admissions', 'admission_chapters', 'keywords'] LOOP
            EXECUTE format('DELETE FROM msc_data.%I WHERE generation = %s', name, unfinished);
        END LOOP;
    END LOOP;
END $$;

ALTER TABLE msc_data.note_segments
    ADD kind text COLLATE "C" NOT NULL DEFAULT 'problem',
    ADD code text COLLATE "C",
    ADD assertion text COLLATE "C";
-- An ICD-10 category is the first three characters of a code.
CREATE INDEX ON msc_data.note_segments (left(code, 3)) WHERE code IS NOT NULL;

CREATE TABLE msc_data.note_codes (
    generation integer NOT NULL,
    probability real NOT NULL,
    icd_version smallint NOT NULL,
    note_id text COLLATE "C" NOT NULL,
    code text COLLATE "C" NOT NULL
) PARTITION BY LIST (generation);
CREATE INDEX ON msc_data.note_codes (note_id);
CREATE INDEX ON msc_data.note_codes (code);
DO $$
DECLARE
    kept integer;
BEGIN
    FOR kept IN SELECT generation FROM msc_data.generations LOOP
        EXECUTE format('CREATE TABLE msc_data.note_codes_%s PARTITION OF msc_data.note_codes FOR VALUES IN (%1$s)', kept);
    END LOOP;
END $$;

-- Null in the summaries of older results, which did not count them.
ALTER TABLE msc_data.chapter_counts ADD supporting_segments bigint;
ALTER TABLE msc_data.topic_counts ADD supporting_segments bigint;

ALTER TABLE msc_data.term_counts
    ADD kind text COLLATE "C" NOT NULL DEFAULT 'problem',
    DROP CONSTRAINT term_counts_pkey,
    ADD PRIMARY KEY (generation, term, chapter, kind);
ALTER TABLE msc_data.keywords ADD kind text COLLATE "C" NOT NULL DEFAULT 'problem';

-- Results depend on the code as well as on the models. Null is code that is no longer running.
ALTER TABLE msc_data.generations
    ADD results_version text,
    ADD hidden_by_txid bigint;  -- the transaction that last moved the pointer away from it
ALTER TABLE msc_data.publication
    ADD source_read_at timestamptz,  -- by the latest run, the only one that may publish
    ADD keyword_min_patients integer;  -- of the latest publication, for a rollback to follow

-- The stored notes that the latest plan found deleted, retracted or changed. The next publication removes them.
CREATE TABLE msc_data.outdated_notes (
    generation integer REFERENCES msc_data.generations ON DELETE CASCADE,
    note_id text COLLATE "C",
    PRIMARY KEY (generation, note_id)
);

-- The notes that the next run annotates whatever its filter: a rollback has hidden them, or the last run failed on them.
CREATE TABLE msc_data.due_notes (note_id text COLLATE "C" PRIMARY KEY);

-- The last reading of the source that a run accepted, as a SourceProfile.
CREATE TABLE msc_data.accepted_source (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    profile jsonb NOT NULL
);
INSERT INTO msc_data.accepted_source (profile) SELECT jsonb_build_object('admissions', count(*)) FROM msc_data.billing;

-- Views --------------------------------------------------------------------------------------------------------

CREATE OR REPLACE VIEW msc.note_segments AS
SELECT s.note_id, n.subject_id, n.hadm_id, s.start_offset, s.end_offset, s.chapter, s.score, s.negated, s.topic,
       s.kind, s.code, left(s.code, 3) AS icd_category,
       coalesce(s.assertion, CASE WHEN s.negated THEN 'absent' ELSE 'present' END) AS assertion
FROM msc_data.note_segments s
LEFT JOIN msc_data.notes n USING (note_id, generation)
WHERE s.generation = (SELECT generation FROM msc_data.publication);
CALL msc_data.describe_columns('msc.note_segments', '{
    "negated": "The assertion is absent, as in: no pneumonia",
    "kind": "problem, or related for a drug, test, procedure or body part that goes with the chapter",
    "code": "The ICD-10-CM code with its dot, as specific as the words allow; null when unknown",
    "icd_category": "The first three characters of the code, such as I50",
    "assertion": "present, absent, possible, hypothetical or family"}');

CREATE VIEW msc.note_codes AS
SELECT c.note_id, n.subject_id, n.hadm_id, c.code, c.icd_version, c.probability
FROM msc_data.note_codes c
LEFT JOIN msc_data.notes n USING (note_id, generation)
WHERE c.generation = (SELECT generation FROM msc_data.publication);
CALL msc_data.describe('msc.note_codes', 'One code that a note is predicted to be billed for', '{
    "code": "The diagnosis code, with its dot",
    "icd_version": "9 or 10, as the site bills",
    "probability": "The probability of the code, from this note alone"}');

CREATE OR REPLACE VIEW msc.keywords AS
SELECT chapter, rank, word, count, patients, specificity, in_icd_descriptions, kind
FROM msc_data.keywords
WHERE generation = (SELECT generation FROM msc_data.publication);
CALL msc_data.describe_columns('msc.keywords', '{
    "count": "How often it was colored with the chapter and present",
    "kind": "problem, or related for a drug, test, procedure or body part"}');

-- A row has either a category or a day of the stay.
CREATE OR REPLACE VIEW msc_data.chapter_shares AS
WITH totals AS (
    SELECT category, stay_day, sum(notes)::bigint AS all_notes
    FROM msc_data.note_counts
    WHERE generation = (SELECT generation FROM msc_data.publication)
    GROUP BY GROUPING SETS (category, stay_day)
), counts AS (
    SELECT category, stay_day, chapter, sum(predicted_notes)::bigint AS predicted_notes,
           sum(segments)::bigint AS segments, sum(negated_segments)::bigint AS negated_segments,
           sum(supporting_segments)::bigint AS supporting_segments,
           sum(coalesce(supporting_segments, segments)) AS counted
    FROM msc_data.chapter_counts
    WHERE generation = (SELECT generation FROM msc_data.publication)
    GROUP BY chapter, GROUPING SETS (category, stay_day)
)
SELECT c.category, c.stay_day, c.chapter, c.predicted_notes, c.segments, c.negated_segments, t.all_notes,
       c.predicted_notes::double precision / t.all_notes AS note_share,
       c.counted::double precision / nullif(sum(c.counted) OVER (PARTITION BY c.category, c.stay_day), 0)
           AS segment_share,
       c.supporting_segments
FROM counts c
JOIN totals t
    ON (coalesce(t.category, ''), coalesce(t.stay_day, -1)) = (coalesce(c.category, ''), coalesce(c.stay_day, -1));

CREATE OR REPLACE VIEW msc.chapter_share_by_category AS
SELECT category, chapter, all_notes, predicted_notes, note_share, segments, negated_segments, segment_share,
       supporting_segments
FROM msc_data.chapter_shares
WHERE category IS NOT NULL;
CALL msc_data.describe_columns('msc.chapter_share_by_category', '{
    "segment_share": "The share of the chapter among the supporting segments of the category",
    "supporting_segments": "How many of the segments are problems that are present"}');

CREATE OR REPLACE VIEW msc.chapter_share_by_stay_day AS
SELECT stay_day, chapter, all_notes, predicted_notes, note_share, segments, negated_segments, segment_share,
       supporting_segments
FROM msc_data.chapter_shares
WHERE stay_day > 0;
CALL msc_data.describe_columns('msc.chapter_share_by_stay_day', '{
    "segment_share": "The share of the chapter among the supporting segments of that day",
    "supporting_segments": "How many of the segments are problems that are present"}');

CREATE OR REPLACE VIEW msc.chapter_by_topic AS
SELECT topic, chapter, segments, negated_segments,
       (counted / nullif(sum(counted) OVER (PARTITION BY topic), 0))::double precision AS segment_share,
       supporting_segments
FROM msc_data.topic_counts, coalesce(supporting_segments, segments) AS counted
WHERE generation = (SELECT generation FROM msc_data.publication);
CALL msc_data.describe_columns('msc.chapter_by_topic', '{
    "segment_share": "The share of the chapter among the supporting segments of the topic",
    "supporting_segments": "How many of the segments are problems that are present"}');

CALL msc_data.describe_columns('msc.admission_chapters', '{
    "supporting_segments": "Those that are problems and present"}');
CALL msc_data.describe_columns('msc.uncoded_chapters', '{
    "supporting_segments": "The segments of the chapter that are problems and present"}');

-- In UTF-8, substr walks the text from its start, so slicing each segment out of a whole note takes quadratic time.
-- This cuts a note into a JSON array of pieces, one every `step` characters, each `step + overlap` characters long.
CREATE FUNCTION msc_data.pieces_of(note text, step integer, overlap integer) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    bytes bytea := convert_to(note, 'UTF8');
    start integer := 0;
    stop integer;
    piece text;
    pieces text[] := '{}';
BEGIN
    WHILE start < length(bytes) LOOP
        stop := least(start + 4 * (step + overlap), length(bytes));  -- a character has at most four bytes
        WHILE CASE WHEN stop < length(bytes) THEN get_byte(bytes, stop) BETWEEN 128 AND 191 END LOOP
            stop := stop + 1;  -- to the end of the character
        END LOOP;
        piece := left(convert_from(substr(bytes, start + 1, stop - start), 'UTF8'), step + overlap);
        pieces := array_append(pieces, piece);
        start := start + octet_length(left(piece, step));
    END LOOP;
    RETURN to_jsonb(pieces);
END $$;

-- 310 characters hold the 60 of a snippet that come before a segment, and the 250 that are shown from its start.
-- OFFSET 0 keeps the planner from cutting the note again for each segment.
CREATE OR REPLACE VIEW msc.note_nlp AS
SELECT ('x' || left(md5(s.note_id || ':' || s.start_offset), 16))::bit(64)::bigint & ~(1::bigint << 63) AS note_nlp_id,
       t.note_id,
       0 AS section_concept_id,
       left(s.from_snippet, least(s.start_offset, 60) + s.end_offset - s.start_offset + 60)::varchar(250) AS snippet,
       s.start_offset::varchar(50) AS "offset",
       substr(s.from_snippet, least(s.start_offset, 60) + 1, s.end_offset - s.start_offset)::varchar(250) AS lexical_variant,
       0 AS note_nlp_concept_id,
       0 AS note_nlp_source_concept_id,
       ('msc ' || g.colorer_version)::varchar(250) AS nlp_system,
       (g.published_at AT TIME ZONE 'UTC')::date AS nlp_date,
       g.published_at AT TIME ZONE 'UTC' AS nlp_datetime,
       (CASE WHEN s.assertion IS NULL THEN CASE WHEN s.negated OR s.topic = 'family_history' THEN 'N' ELSE 'Y' END
             WHEN (s.kind, s.assertion) = ('problem', 'present') THEN 'Y'
             ELSE 'N'
        END)::varchar(1) AS term_exists,
       (CASE WHEN s.topic = 'past_medical_history' THEN 'past' END)::varchar(50) AS term_temporal,
       concat_ws(';', 'chapter=' || s.chapter, 'negated=' || s.negated, 'score=' || round(s.score::numeric, 3),
                 'topic=' || s.topic, 'loinc=' || o.loinc_code,
                 'kind=' || s.kind || ';assertion=' || s.assertion, 'code=' || s.code)::varchar(2000) AS term_modifiers
FROM msc_data.note_texts t
CROSS JOIN LATERAL (
    SELECT segment.*, substr(cut.pieces ->> (snippet.start / 1024), snippet.start % 1024 + 1, 310) AS from_snippet
    FROM (SELECT msc_data.pieces_of(t.text, 1024, 310) AS pieces OFFSET 0) cut,
         msc_data.note_segments segment,
         LATERAL (SELECT greatest(segment.start_offset - 60, 0) AS start) snippet
    WHERE (segment.note_id, segment.generation) = (t.note_id, t.generation)
    OFFSET 0
) s
LEFT JOIN msc_data.generations g ON g.generation = t.generation
LEFT JOIN msc.topics o USING (topic)
WHERE t.generation = (SELECT generation FROM msc_data.publication);
CALL msc_data.describe_columns('msc.note_nlp', '{
    "term_exists": "Y for a problem that is present, else N",
    "term_modifiers": "chapter, negated, score, topic, loinc, kind, assertion and code, as name=value separated by semicolons"}');

COMMENT ON TABLE msc.saved_parameters IS 'The values that every run of a DAG starts from';
COMMENT ON VIEW msc.model_versions IS 'One model, trained or built in';
COMMENT ON COLUMN msc.model_versions.preset IS 'default, paper for the model of the paper, or builtin';
COMMENT ON COLUMN msc.model_quality.preset IS 'As in model_versions';

-- Whichever reader role may read the chapters of notes may read their codes.
DO $$
DECLARE
    reader name;
BEGIN
    FOR reader IN SELECT rolname FROM pg_roles WHERE rolname IN ('msc_reader', 'msc_text_reader')
                  AND has_table_privilege(oid, 'msc.note_chapters', 'SELECT') LOOP
        EXECUTE format('GRANT SELECT ON msc.note_codes TO %I', reader);
    END LOOP;
END $$;
