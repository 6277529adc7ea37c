-- What a site corrects, and who decided what: term corrections, whole counts of headers, and who triggered a run.

CREATE TABLE msc.term_corrections (
    wording text NOT NULL CHECK (wording ~ '[^[:space:][:punct:]]' AND length(wording) <= 150),
    category text CHECK (btrim(category) <> ''),
    code text COLLATE "C" CHECK (code ~ '^([A-TV-Z][0-9]|U0|QA)[0-9A-Z](\.[0-9A-Z]{1,4})?$'),
    chapter text COLLATE "C" REFERENCES msc.chapters,
    kind text NOT NULL DEFAULT 'problem' CHECK (kind IN ('problem', 'related')),
    in_longer_names boolean NOT NULL DEFAULT true,
    corrected_by text NOT NULL DEFAULT current_user,
    corrected_at timestamptz NOT NULL DEFAULT now(),
    correction_id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    CONSTRAINT codes_from_v_to_z_need_a_chapter CHECK (code < 'V' OR code IS NULL OR chapter IS NOT NULL),
    CONSTRAINT related_words_have_a_chapter_and_no_code CHECK (kind = 'problem' OR (chapter IS NOT NULL AND code IS NULL))
);
CREATE UNIQUE INDEX one_correction_for_a_wording_and_category ON msc.term_corrections (wording, coalesce(category, ''));
CALL msc_data.describe('msc.term_corrections', 'One wording that this site gives a code, a chapter or no color. This is patient text', '{
    "wording": "The words. Letter case does not matter, except in a short form in capitals, such as ALL",
    "category": "The note category that it is for; null for all notes",
    "code": "The ICD-10-CM code with its dot. With neither a code nor a chapter, the wording gets no color",
    "chapter": "The ICD-9 chapter; null for the chapter of the code",
    "kind": "problem, or related for a drug, test, procedure or body part",
    "in_longer_names": "Whether it also replaces a longer mark that holds the wording, as lobar pneumonia holds pneumonia",
    "corrected_by": "Who made the correction",
    "corrected_at": "When; of two spellings of one wording, the later counts",
    "correction_id": "A number that names the row"}');

-- The corrections that a generation's notes were colored with, each as an array of the first six columns above.
ALTER TABLE msc_data.generations ADD term_corrections jsonb NOT NULL DEFAULT '[]';

DO $$
DECLARE
    reader name;
BEGIN
    FOR reader IN SELECT rolname FROM pg_roles WHERE rolname = 'msc_text_reader'
                  AND has_table_privilege(oid, 'msc.header_corrections', 'SELECT') LOOP
        EXECUTE format('GRANT SELECT ON msc.term_corrections TO %I', reader);
    END LOOP;
END $$;

-- Headers ------------------------------------------------------------------------------------------------------

-- The counts now hold every section with a header. Older ones hold only the sections in doubt.
ALTER TABLE msc_data.header_counts ADD doubtful_sections bigint;
UPDATE msc_data.header_counts SET doubtful_sections = sections;
ALTER TABLE msc_data.header_counts ALTER doubtful_sections SET NOT NULL;
-- For an example of a header that is in doubt.
CREATE INDEX ON msc_data.note_sections (header) WHERE header IS NOT NULL AND (NOT known_header OR score < 0.6);

CREATE VIEW msc_data.uncorrected_headers AS
SELECT header, (array_agg(topic ORDER BY sections DESC, topic))[1] AS topic, sum(sections)::bigint AS sections,
       sum(top_level_sections)::bigint AS top_level_sections, max(patients) AS patients,
       (sum(score_thousandths) / 1000.0 / sum(sections))::real AS score, bool_and(known_header) AS known_header,
       sum(doubtful_sections)::bigint AS doubtful_sections
FROM msc_data.header_counts
WHERE generation = (SELECT generation FROM msc_data.publication)
  AND header NOT IN (SELECT btrim(regexp_replace(lower(header), '[[:punct:][:space:]]+', ' ', 'g')) FROM msc.header_corrections)
GROUP BY header;

CREATE OR REPLACE VIEW msc.unknown_headers AS
SELECT * FROM msc_data.uncorrected_headers WHERE doubtful_sections > 0 ORDER BY doubtful_sections DESC, header;
COMMENT ON VIEW msc.unknown_headers IS 'A header that is unknown or doubtful (score under 0.6), most often in doubt first. This is patient text';
CALL msc_data.describe_columns('msc.unknown_headers', '{
    "doubtful_sections": "In how many of them it is unknown or doubtful"}');

-- Who decided --------------------------------------------------------------------------------------------------

ALTER TABLE msc_data.runs ADD triggered_by text;

CREATE OR REPLACE VIEW msc.model_decisions AS
SELECT d.decided_at, d.version, v.kind, d.decision, d.reason, d.compared_with, d.run_key,
       CASE WHEN d.decision IN ('approved', 'pinned', 'released') THEN r.triggered_by END AS decided_by
FROM msc_data.model_decisions d
JOIN msc_data.model_versions v USING (version)
LEFT JOIN msc_data.runs r ON r.run_key = d.run_key;
CALL msc_data.describe_columns('msc.model_decisions', '{
    "decided_by": "The Airflow user who approved, pinned or released it; null for the gate, and where no user is known"}');
