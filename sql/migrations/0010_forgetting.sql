-- Forgotten patients, the models that were trained on them, and deleted model versions.

CREATE TABLE msc_data.forgotten_patients (
    run_key text PRIMARY KEY REFERENCES msc_data.runs,
    source text COLLATE "C" NOT NULL,
    patient_id text COLLATE "C" NOT NULL,
    encounter_ids text[] NOT NULL,  -- a diagnosis names no patient, so these keep theirs out
    reason text NOT NULL,
    notes integer NOT NULL,
    models text[] NOT NULL,
    forgotten_at timestamptz NOT NULL DEFAULT now()
);

-- The run was unfinished when a patient was forgotten. It may have read their notes, so it never goes on.
ALTER TABLE msc_data.runs ADD is_stopped boolean NOT NULL DEFAULT false;

ALTER TABLE msc_data.model_versions
    ADD patient_keys bigint[],  -- whom its training read; null for a version from before this revision
    ADD holds_forgotten_patient boolean NOT NULL DEFAULT false,
    DROP CONSTRAINT model_versions_state_check,
    ADD CHECK (state IN ('registered', 'rejected', 'awaiting_approval', 'promoted', 'deleted'));

CREATE VIEW msc.forgotten_patients AS
SELECT f.source, f.patient_id, f.forgotten_at, r.triggered_by AS requested_by, f.reason, f.notes,
       array_to_string(f.models, ', ') AS models, r.state = 'succeeded' AS is_complete, f.run_key
FROM msc_data.forgotten_patients f
JOIN msc_data.runs r USING (run_key);
CALL msc_data.describe('msc.forgotten_patients', 'One request that msc_forget has taken up', '{
    "source": "The source within which the id is unique",
    "patient_id": "The patient, whom every run leaves out",
    "forgotten_at": "When their results were removed",
    "requested_by": "The Airflow user who triggered msc_forget",
    "reason": "Why",
    "notes": "How many notes of theirs were found",
    "models": "The model versions that were trained on them, or may have been",
    "is_complete": "The embedded source and the work files have been cleared too"}');

CREATE OR REPLACE VIEW msc.model_versions AS
SELECT v.version, v.kind, v.preset,
       CASE WHEN c.version IS NOT NULL THEN 'current' WHEN v.state = 'promoted' THEN 'retired' ELSE v.state END AS state,
       coalesce(c.pinned, false) AS pinned,
       (SELECT reason FROM msc_data.model_decisions d WHERE d.version = v.version ORDER BY decided_at DESC LIMIT 1)
           AS reason,
       v.is_trial, v.created_at, v.run_key, v.parameters::text, v.notes, v.patients, v.data_fingerprint,
       v.code_version, v.manifest_sha256, v.holds_forgotten_patient
FROM msc_data.model_versions v
LEFT JOIN msc_data.current_models c USING (version);
CALL msc_data.describe_columns('msc.model_versions', '{
    "state": "current, retired, rejected, awaiting_approval, deleted, or registered before any decision",
    "holds_forgotten_patient": "It was trained on a patient who has since been forgotten, or may have been"}');

CREATE OR REPLACE VIEW msc.model_decisions AS
SELECT d.decided_at, d.version, v.kind, d.decision, d.reason, d.compared_with, d.run_key,
       CASE WHEN d.decision IN ('approved', 'pinned', 'released', 'deleted') THEN r.triggered_by END AS decided_by
FROM msc_data.model_decisions d
JOIN msc_data.model_versions v USING (version)
LEFT JOIN msc_data.runs r ON r.run_key = d.run_key;
CALL msc_data.describe_columns('msc.model_decisions', '{
    "decision": "promoted, rejected, awaiting_approval, approved, pinned, released or deleted",
    "decided_by": "The Airflow user who decided; null for the gate, and where no user is known"}');

-- Every analyst reads this view, and need not learn who asked to be forgotten.
CREATE OR REPLACE VIEW msc.runs AS
SELECT run_key, dag_id, airflow_run_id, state, message, started_at, finished_at,
       CASE dag_id WHEN 'msc_forget' THEN '{}' ELSE parameters::text END AS parameters,
       notes_written + notes_skipped AS notes_read, notes_written, notes_skipped, notes_unchanged, notes_removed
FROM msc_data.runs;

DO $$
DECLARE
    reader name;
BEGIN
    FOR reader IN SELECT rolname FROM pg_roles WHERE rolname = 'msc_text_reader'
                  AND has_table_privilege(oid, 'msc.colored_notes', 'SELECT') LOOP
        EXECUTE format('GRANT SELECT ON msc.forgotten_patients TO %I', reader);
    END LOOP;
END $$;
