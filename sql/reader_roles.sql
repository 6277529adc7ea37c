-- The two read-only roles. `msc migrate` runs this every time, and it acts on each role once, so that what a site
-- has revoked stays revoked. Without the right to create roles it waits until an administrator has made them.
-- Relations are named one by one: a view that a user adds to the schema may hold text.

DO $$
DECLARE
    reader text;
BEGIN
    FOREACH reader IN ARRAY ARRAY['msc_reader', 'msc_text_reader'] LOOP
        BEGIN
            EXECUTE 'CREATE ROLE ' || reader || ' NOLOGIN';
        EXCEPTION WHEN duplicate_object OR unique_violation OR insufficient_privilege THEN
            NULL;  -- roles belong to the whole server, so another database may have made it
        END;
        CONTINUE WHEN to_regrole(reader) IS NULL OR EXISTS (
            SELECT FROM pg_namespace, aclexplode(nspacl) WHERE nspname = 'msc' AND grantee = to_regrole(reader)
        );

        EXECUTE 'GRANT USAGE ON SCHEMA msc TO ' || reader;
        EXECUTE 'GRANT SELECT ON
            msc.admission_chapters, msc.blind_reviews, msc.chapter_by_topic, msc.chapter_share_by_category,
            msc.chapter_share_by_stay_day, msc.chapters, msc.evidence_spans, msc.model_decisions,
            msc.model_metrics, msc.model_quality, msc.model_versions, msc.note_chapters, msc.note_codes,
            msc.note_passages, msc.note_sections, msc.note_segments, msc.notes, msc.runs, msc.saved_parameters,
            msc.skipped_notes, msc.topics, msc.uncoded_chapters,
            msc.admission_codes, msc.admission_problems, msc.charlson_codes, msc.icd_codes, msc.patient_problems,
            msc.run_drift, msc.uncoded_problems
        TO ' || reader;
        -- A schema with runs and no grants may have been restored without them, and then nothing tells whether the
        -- site had revoked the keywords, which are words from notes.
        IF reader = 'msc_text_reader' OR NOT EXISTS (SELECT FROM msc_data.runs) THEN
            EXECUTE 'GRANT SELECT ON msc.keywords TO ' || reader;
        END IF;
        IF reader = 'msc_text_reader' THEN
            GRANT SELECT ON msc.colored_notes, msc.header_corrections, msc.note_nlp, msc.term_corrections,
                msc.unknown_headers, msc.forgotten_patients TO msc_text_reader;
        END IF;
    END LOOP;
END $$;
