-- Answers about diagnoses: problems by admission and by patient, the coder's worklist, and the figures of each run.
--
-- `msc migrate` then fills icd_codes, and problem_counts for the stored results. Stored billing has only chapters,
-- so `billed` is null until the next msc_annotate reads the codes.

-- Codes --------------------------------------------------------------------------------------------------------

CREATE TABLE msc_data.icd_codes (
    icd_version smallint,
    is_vague boolean NOT NULL,  -- it names no particular condition, as "Other specified disorders of brain"
    code text COLLATE "C",
    chapter text COLLATE "C",
    title text NOT NULL,
    PRIMARY KEY (code, icd_version)
);
ALTER TABLE msc_data.site ADD icd_codes_version text;  -- the results_version of the code that filled them

CREATE VIEW msc.icd_codes AS SELECT code, icd_version, title, chapter FROM msc_data.icd_codes;
CALL msc_data.describe('msc.icd_codes', 'One ICD-10-CM code or category, or one billable ICD-9-CM code', '{
    "code": "The code with its dot. Those of ICD-10-CM have no seventh character",
    "icd_version": "9 or 10",
    "title": "Its official title"}');

-- Quan and colleagues' codes (Medical Care 43(11), 2005), with Charlson's weights of 1987. They differ in two ways
-- that change no index from billing, since only the highest weight of a disease counts:
-- - All diabetes is listed as uncomplicated, so that a bare E11 in the notes counts.
-- - C80 is also listed as a malignancy. In notes, C80.1 is the plain word "cancer", and no sign of metastasis.
CREATE TABLE msc.charlson_codes AS
SELECT disease, weight, icd_version::smallint,
       CASE WHEN number IS NULL THEN entry ELSE left(entry, 1) || to_char(number, 'FM00') END COLLATE "C" AS prefix,
       entry <> 'C80' OR weight < 6 AS for_notes
FROM (VALUES
    ('myocardial infarction', 1, '410 412', 'I21 I22 I25.2'),
    ('heart failure', 1, '398.91 402.01 402.11 402.91 404.01 404.03 404.11 404.13 404.91 404.93 425.4 425.5 425.6 425.7
        425.8 425.9 428', 'I09.9 I11.0 I13.0 I13.2 I25.5 I42.0 I42.5 I42.6 I42.7 I42.8 I42.9 I43 I50 P29.0'),
    ('peripheral vascular disease', 1, '093.0 437.3 440 441 443.1 443.2 443.8 443.9 447.1 557.1 557.9 V43.4',
        'I70 I71 I73.1 I73.8 I73.9 I77.1 I79.0 I79.2 K55.1 K55.8 K55.9 Z95.8 Z95.9'),
    ('cerebrovascular disease', 1, '362.34 430-438', 'G45 G46 H34.0 I60-I69'),
    ('dementia', 1, '290 294.1 331.2', 'F00-F03 F05.1 G30 G31.1'),
    ('chronic pulmonary disease', 1, '416.8 416.9 490-496 500-505 506.4 508.1 508.8',
        'I27.8 I27.9 J40-J47 J60-J67 J68.4 J70.1 J70.3'),
    ('rheumatic disease', 1, '446.5 710.0 710.1 710.2 710.3 710.4 714.0 714.1 714.2 714.8 725',
        'M05 M06 M31.5 M32-M34 M35.1 M35.3 M36.0'),
    ('peptic ulcer', 1, '531-534', 'K25-K28'),
    ('liver disease', 1, '070.22 070.23 070.32 070.33 070.44 070.54 070.6 070.9 570 571 573.3 573.4 573.8 573.9 V42.7',
        'B18 K70.0 K70.1 K70.2 K70.3 K70.9 K71.3 K71.4 K71.5 K71.7 K73 K74 K76.0 K76.2 K76.3 K76.4 K76.8 K76.9 Z94.4'),
    ('liver disease', 3, '456.0 456.1 456.2 572.2 572.3 572.4 572.8',
        'I85.0 I85.9 I86.4 I98.2 K70.4 K71.1 K72.1 K72.9 K76.5 K76.6 K76.7'),
    ('diabetes', 1, '250', 'E10-E14'),
    ('diabetes', 2, '250.4 250.5 250.6 250.7', 'E10.2 E10.3 E10.4 E10.5 E10.7 E11.2 E11.3 E11.4 E11.5 E11.7 E12.2 E12.3
        E12.4 E12.5 E12.7 E13.2 E13.3 E13.4 E13.5 E13.7 E14.2 E14.3 E14.4 E14.5 E14.7'),
    ('hemiplegia or paraplegia', 2, '334.1 342 343 344.0 344.1 344.2 344.3 344.4 344.5 344.6 344.9',
        'G04.1 G11.4 G80.1 G80.2 G81 G82 G83.0 G83.1 G83.2 G83.3 G83.4 G83.9'),
    ('renal disease', 2, '403.01 403.11 403.91 404.02 404.03 404.12 404.13 404.92 404.93 582 583.0 583.1 583.2 583.4 583.6
        583.7 585 586 588.0 V42.0 V45.1 V56', 'I12.0 I13.1 N03.2 N03.3 N03.4 N03.5 N03.6 N03.7 N05.2 N05.3 N05.4 N05.5
        N05.6 N05.7 N18 N19 N25.0 Z49.0 Z49.1 Z49.2 Z94.0 Z99.2'),
    ('cancer', 2, '140-172 174-195 200-208 238.6', 'C00-C26 C30-C34 C37-C41 C43 C45-C58 C60-C76 C80 C81-C85 C88 C90-C97'),
    ('cancer', 6, '196-199', 'C77-C79 C80 C80.0'),
    ('AIDS', 6, '042-044', 'B20-B22 B24')
) listed (disease, weight, icd9, icd10)
CROSS JOIN LATERAL (VALUES (9, icd9), (10, icd10)) versions (icd_version, entries)
CROSS JOIN regexp_split_to_table(entries, '\s+') entry
LEFT JOIN generate_series(substring(entry, '^.(..)-')::integer, substring(entry, '-.(..)$')::integer) number ON true;
ANALYZE msc.charlson_codes;
CALL msc_data.describe('msc.charlson_codes', 'One beginning of a code that counts in the Charlson index, by the lists of Quan (2005)', '{
    "disease": "Of one disease, only the highest weight counts",
    "weight": "Its points",
    "icd_version": "9 or 10",
    "prefix": "How the code begins, with its dot",
    "for_notes": "False if the row is for billed codes only"}');

-- Billing ------------------------------------------------------------------------------------------------------

-- Each code that the site has billed. `covers` and `explains` are as in msc_lib/icd/coverage.py.
CREATE TABLE msc_data.billed_codes (
    name text COLLATE "C" PRIMARY KEY,  -- 9:4280
    code text COLLATE "C" NOT NULL,  -- 428.0
    icd_version smallint,
    is_placed boolean NOT NULL,
    covers text[] COLLATE "C" NOT NULL,
    explains text[] COLLATE "C" NOT NULL,
    results_version text NOT NULL
);

-- The names of an admission's billed codes, and all that they cover and explain.
ALTER TABLE msc_data.billing ADD codes text[] COLLATE "C", ADD covers text[] COLLATE "C", ADD explains text[] COLLATE "C";

-- Problems -----------------------------------------------------------------------------------------------------

-- A row for each category in each admission. A patient's notes with no admission count as one more, with a null
-- encounter_id. The row with a patient's best evidence also stands for the patient, so no view needs to group.
CREATE TABLE msc_data.problem_counts (
    generation integer NOT NULL,
    present integer NOT NULL,
    absent integer NOT NULL,
    possible integer NOT NULL,
    hypothetical integer NOT NULL,
    family integer NOT NULL,
    start_offset integer NOT NULL,
    end_offset integer NOT NULL,
    priority real,  -- null unless it is present
    patient_present integer NOT NULL,
    patient_absent integer NOT NULL,
    patient_first_date date,
    patient_last_date date,
    is_patients_best boolean NOT NULL,
    icd_category text COLLATE "C" NOT NULL,
    patient_id text COLLATE "C" NOT NULL,
    encounter_id text COLLATE "C",
    source text COLLATE "C" NOT NULL,
    code text COLLATE "C" NOT NULL,
    note_id text COLLATE "C" NOT NULL,
    present_codes text COLLATE "C"  -- with spaces between them
) PARTITION BY LIST (generation);
DO $$
DECLARE
    kept integer;
BEGIN
    FOR kept IN SELECT generation FROM msc_data.generations LOOP
        EXECUTE format(
            'CREATE TABLE msc_data.problem_counts_%s PARTITION OF msc_data.problem_counts FOR VALUES IN (%1$s)', kept);
    END LOOP;
END $$;
CREATE INDEX ON msc_data.problem_counts (patient_id);
CREATE INDEX ON msc_data.problem_counts (icd_category, priority);
CREATE INDEX ON msc_data.problem_counts (encounter_id) WHERE encounter_id IS NOT NULL;
CREATE INDEX ON msc_data.problem_counts (priority) WHERE priority IS NOT NULL;

CREATE VIEW msc_data.published_problems AS
SELECT p.*, category.title, coded.title AS code_title,
       ARRAY[p.icd_category, left(p.code, 5)] AS category_and_subcategory,
       (SELECT viewer_url FROM msc_data.site) || 'notes/' || msc_data.path_of(p.note_id) || '?at=' || p.start_offset
           || '#match' AS viewer_url
FROM msc_data.problem_counts p
LEFT JOIN msc_data.icd_codes category ON (category.code, category.icd_version) = (p.icd_category, 10)
LEFT JOIN msc_data.icd_codes coded ON (coded.code, coded.icd_version) = (p.code, 10)
WHERE p.generation = (SELECT generation FROM msc_data.publication);

CREATE VIEW msc.patient_problems AS
SELECT source, patient_id, icd_category, title, code, code_title, patient_present AS present_mentions,
       patient_absent AS absent_mentions, patient_first_date AS first_date, patient_last_date AS last_date,
       note_id, start_offset, end_offset, viewer_url
FROM msc_data.published_problems
WHERE is_patients_best;

CREATE VIEW msc.admission_problems AS
SELECT p.source, p.patient_id, p.encounter_id, p.icd_category, p.title, p.code, p.code_title,
       p.present AS present_mentions, p.absent AS absent_mentions, p.possible AS possible_mentions,
       p.hypothetical AS hypothetical_mentions, p.family AS family_mentions,
       b.covers && p.category_and_subcategory AS billed,
       CASE WHEN b.covers && p.category_and_subcategory THEN (
           SELECT c.code FROM msc_data.billed_codes c WHERE c.name = ANY (b.codes) AND c.covers && p.category_and_subcategory
           ORDER BY c.code <> p.code, left(c.code, 3) <> p.icd_category, c.code LIMIT 1
       ) END AS billed_code,
       CASE WHEN b.explains && p.category_and_subcategory THEN (
           SELECT c.code FROM msc_data.billed_codes c WHERE c.name = ANY (b.codes) AND c.explains && p.category_and_subcategory
           ORDER BY c.code LIMIT 1
       ) END AS explained_by,
       p.priority, p.note_id, p.start_offset, p.end_offset, p.viewer_url, a.subject_id, a.hadm_id
FROM msc_data.published_problems p
LEFT JOIN msc_data.billing b USING (encounter_id, source)
LEFT JOIN msc_data.admissions a USING (generation, encounter_id, source, patient_id)
WHERE p.encounter_id IS NOT NULL;

-- A priority under a quarter rests on a stray word or a guess, and most such rows are wrong.
CREATE VIEW msc.uncoded_problems AS
SELECT p.source, p.patient_id, p.encounter_id, p.icd_category, p.title, p.code, p.code_title,
       p.present AS present_mentions, p.absent AS absent_mentions, p.priority,
       p.note_id, p.start_offset, p.end_offset, p.viewer_url, a.subject_id, a.hadm_id
FROM msc_data.published_problems p
JOIN msc_data.billing b USING (encounter_id, source)
LEFT JOIN msc_data.admissions a USING (generation, encounter_id, source, patient_id)
WHERE p.priority >= 0.25
  AND NOT b.covers && p.category_and_subcategory AND NOT b.explains && p.category_and_subcategory;

DO $$
DECLARE
    columns jsonb := '{
        "icd_category": "The first three characters of the ICD-10-CM code, such as I50",
        "title": "The title of the category",
        "code": "The full code of the best evidence",
        "code_title": "The title of that code",
        "present_mentions": "Its mentions with the assertion present",
        "absent_mentions": "Its mentions with the assertion absent",
        "possible_mentions": "Its mentions with the assertion possible",
        "hypothetical_mentions": "Its mentions with the assertion hypothetical",
        "family_mentions": "Its mentions with the assertion family",
        "first_date": "The date of the first note in which it is present",
        "last_date": "The date of the last note in which it is present",
        "billed": "A billed code, in ICD-9 or ICD-10, covers it; null for an admission with no billing",
        "billed_code": "That code",
        "explained_by": "A billed code of which it is a routine symptom",
        "priority": "From 0 to 1, higher for a well supported diagnosis; null unless it is present. It is no probability",
        "note_id": "The note with the best evidence",
        "start_offset": "The first character of the best evidence, counted from 0",
        "end_offset": "One past its last character",
        "viewer_url": "The best evidence in the viewer"}';
BEGIN
    CALL msc_data.describe('msc.patient_problems', 'One category that is present in the notes of one patient', columns);
    CALL msc_data.describe('msc.admission_problems', 'One category that the notes of one admission mention', columns);
    CALL msc_data.describe('msc.uncoded_problems',
        'One category with a priority of 0.25 or more in a billed admission, and that no billed code covers or explains', columns);
END $$;

CREATE VIEW msc.admission_codes AS
SELECT source, patient_id, encounter_id, 'notes' AS origin, present_code COLLATE "C" AS code, 10::smallint AS icd_version
FROM msc_data.problem_counts, unnest(string_to_array(present_codes, ' ')) present_code
WHERE generation = (SELECT generation FROM msc_data.publication) AND encounter_id IS NOT NULL AND present > 0
UNION ALL
SELECT DISTINCT a.source, a.patient_id, a.encounter_id, 'billing', c.code, c.icd_version
FROM msc_data.admissions a
JOIN msc_data.billing b USING (encounter_id, source)
CROSS JOIN unnest(b.codes) billed (name)
JOIN msc_data.billed_codes c USING (name)
WHERE a.generation = (SELECT generation FROM msc_data.publication);
CALL msc_data.describe('msc.admission_codes', 'One full code of an admission: present in its notes, or billed', '{
    "origin": "notes or billing",
    "code": "The code with its dot",
    "icd_version": "9 or 10"}');

-- Drift --------------------------------------------------------------------------------------------------------

-- They belong to the run and not to its generation, so pruning leaves them.
CREATE TABLE msc_data.run_figures (
    run_key text PRIMARY KEY REFERENCES msc_data.runs ON DELETE CASCADE,
    published_at timestamptz NOT NULL,
    all_notes boolean NOT NULL,
    colorer_version text,
    sections_version text,
    notes bigint NOT NULL,
    characters bigint,
    problems bigint NOT NULL,
    headers bigint NOT NULL,
    unknown_headers bigint NOT NULL,
    codes bigint NOT NULL,
    unplaced_codes bigint NOT NULL
);

CREATE VIEW msc.run_drift AS
SELECT run_key, published_at, all_notes, colorer_version, sections_version, notes,
       characters::double precision / nullif(notes, 0) AS characters_per_note,
       problems::double precision / nullif(notes, 0) AS problems_per_note,
       unknown_headers::double precision / nullif(headers, 0) AS unknown_header_share,
       codes, unplaced_codes::double precision / nullif(codes, 0) AS unplaced_code_share
FROM msc_data.run_figures;
CALL msc_data.describe('msc.run_drift', 'One run of msc_annotate, with figures of only the notes and billing that it added or changed', '{
    "published_at": "When it published",
    "all_notes": "It annotated every note anew, as after a new model",
    "notes": "The notes that it annotated",
    "characters_per_note": "Their mean length",
    "problems_per_note": "Their mean number of problems that are present",
    "unknown_header_share": "The share of their headers that the section labeler does not know",
    "codes": "The billed codes of the admissions whose billing was new or changed",
    "unplaced_code_share": "The share of those that are not shaped as a code of their version of ICD"}');

-- Whichever reader role may read the segments of notes may read what is summed from them.
DO $$
DECLARE
    reader name;
BEGIN
    FOR reader IN SELECT rolname FROM pg_roles WHERE rolname IN ('msc_reader', 'msc_text_reader')
                  AND has_table_privilege(oid, 'msc.note_segments', 'SELECT') LOOP
        EXECUTE format('GRANT SELECT ON msc.admission_codes, msc.admission_problems, msc.charlson_codes, msc.icd_codes,
            msc.patient_problems, msc.run_drift, msc.uncoded_problems TO %I', reader);
    END LOOP;
END $$;

-- OMOP ---------------------------------------------------------------------------------------------------------

-- term_modifiers gains the five modifiers that OMOP's conventions name. The rest is as in revision 0004.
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
                 'negation=' || (s.assertion = 'absent')
                     || ';subject=' || CASE s.assertion WHEN 'family' THEN 'family' ELSE 'patient' END
                     || ';conditional=' || (s.assertion = 'hypothetical')
                     || ';rule_out=' || (s.assertion = 'possible') || ';uncertain=' || (s.assertion = 'possible'),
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
    "section_concept_id": "0. Loading into a CDM looks it up by the loinc in term_modifiers",
    "note_nlp_concept_id": "0. Loading into a CDM looks it up by the code in term_modifiers",
    "note_nlp_source_concept_id": "0. Loading into a CDM looks it up by the code in term_modifiers",
    "term_modifiers": "chapter, negated, score, topic, loinc, negation, subject, conditional, rule_out, uncertain, kind, assertion and code, as name=value separated by semicolons"}');
