"""The steps of msc_forget. Each can be done again, and none names the patient in a log or a message."""

import logging
from collections.abc import Collection

import pyarrow as pa

from msc_lib.errors import MscError
from msc_lib.postgres.database import Transaction
from msc_lib.results import forgetting, runs
from msc_lib.sources import loading
from msc_lib.sources.database_source import open_source
from msc_lib.sources.source import Patient, unique_key
from msc_lib.steps.params import ForgetParams
from msc_lib.steps.run import Run
from msc_lib.store import registry
from msc_lib.store.s3_store import S3Store
from msc_lib.store.workspace import Counts

log = logging.getLogger(__name__)


def remove_results(run: Run) -> Counts:
    """In one transaction: records the request, stops the unfinished runs, and clears the result database."""
    params = run.params(ForgetParams)
    params.require_complete()
    patient_id = params.patient_id.strip()
    with run.results.transaction() as transaction:
        if counts := runs.finished_step(transaction, run.key, "remove_results"):
            return counts
        log.info("Waiting for the running steps that read the source or write results, if there are any.")
        runs.keep_steps_out(transaction)
        with open_source(run.connections, run.schemas) as whole:  # with the patients who were forgotten earlier
            in_source, sources = whole.ids_of([patient_id]), whole.names()
            diagnoses = whole.ids_of([patient_id], "diagnoses")
        found = in_source + diagnoses + forgetting.stored_notes(transaction, patient_id)
        holders = {row.source for row in found} | {
            each.source for each in forgetting.forgotten_patients(transaction) if each.patient_id == patient_id
        }
        holders |= {each for each in sources if registry.lists_patient(transaction, _key(each, patient_id))}
        source = _chosen_source(params, holders, sources)
        encounter_ids = {row.encounter_id for row in found if row.source == source} - {None}
        patient = Patient(source, patient_id, sorted(encounter_ids))

        stopped = runs.stop_unfinished(transaction)
        note_ids = [note.note_id for note in in_source if note.source == source and note.note_id]
        removal = forgetting.remove_patient(transaction, patient, note_ids)
        models = registry.mark_trained_on(transaction, _key(source, patient_id))
        forgetting.record(transaction, run.key, patient, params.reason.strip(), removal.notes, models)
        counts = {"notes": removal.notes, "corrections": removal.corrections, "runs_stopped": stopped}
        runs.finish_step(transaction, run.key, "remove_results", counts)
    return counts


def _key(source: str, patient_id: str) -> int:
    """As in the `patient` column that `extract` writes."""
    return int(unique_key(pa.array([patient_id]), pa.array([source]))[0].as_py())


def _chosen_source(params: ForgetParams, holders: Collection[str], sources: Collection[str]) -> str:
    known = sorted({*holders, *sources})
    if params.source and params.source not in known:
        raise MscError(f"There is no source {params.source!r}. The sources are: {', '.join(known)}.")
    allowed = [params.source] if params.source else known
    matching = [each for each in allowed if each in holders]
    if not matching and not params.even_if_absent:
        raise MscError(
            f"No note in {' or '.join(allowed)}, and no result or model, has this patient_id. Nobody was forgotten. "
            "Check the id: letter case and leading zeros count. If it is right, and the notes are gone already or "
            "have yet to come, set even_if_absent."
        )
    source, *others = matching or allowed
    if others:
        raise MscError(
            f"This patient_id may be one person in {source} and another in {' and '.join(others)}. "
            "Nobody was forgotten. Name the one that you mean in the parameter source."
        )
    return source


def remove_loaded(run: Run) -> Counts:
    """Deletes the patient from what `msc load` has filled. It never writes through msc_source."""
    url = run.connections.embedded_source_url
    if url is None:
        return {"rows": 0}
    with run.results.transaction() as transaction:
        [patient] = forgetting.forgotten_patients(transaction, run.key)
    return {"rows": loading.forget_patient(url.get_secret_value(), patient.source, patient.patient_id)}


def remove_files(run: Run) -> Counts:
    """Deletes the work files of every run that began before the request, and any model that one left unregistered."""
    store = S3Store(run.connections)
    with run.results.transaction() as transaction:
        log.info("Waiting for the running steps of the runs that were stopped, if there are any.")
        runs.wait_for_stopped(transaction)
        # The folders are listed first, so that of a run that begins meanwhile is never taken for a stale one.
        stale = store.subfolders(runs.WORK_FOLDER) - runs.resumable(transaction)
        unregistered = store.subfolders(registry.MODELS_FOLDER) & registry.unregistered_names(transaction)
    for key in stale:
        store.remove(f"{runs.WORK_FOLDER}/{key}")
    for name in unregistered:
        store.remove(f"{registry.MODELS_FOLDER}/{name}")
    # msc sends a file under 5 GB in one request, so this cannot disturb a run that has begun since.
    if not store.abort_uploads(runs.WORK_FOLDER):
        log.warning("The store does not list unfinished uploads. To remove them, allow s3:ListBucketMultipartUploads.")
    with run.results.transaction() as transaction:
        return {"work_folders": len(stale), "outcome": _outcome(transaction, run.key)}


def _outcome(transaction: Transaction, run_key: str) -> str:
    counts, loaded = (runs.finished_step(transaction, run_key, step) for step in ("remove_results", "remove_loaded"))
    if counts is None or loaded is None:  # someone has marked its task as a success
        raise MscError("An earlier task of this run has not done its work. Clear remove_results and what follows it.")
    sentences = [
        f"The patient is forgotten. Notes found: {counts['notes']}, corrections removed: {counts['corrections']}, "
        f"runs stopped: {counts['runs_stopped']}, rows deleted from the embedded source: {loaded['rows']}."
    ]
    models = transaction.rows(
        """SELECT version, kind, v.patient_keys IS NOT NULL AS is_listed, m.state, m.pinned
           FROM msc_data.forgotten_patients f
           JOIN msc_data.model_versions v ON v.version = ANY(f.models)
           JOIN msc.model_versions m USING (version, kind)
           WHERE f.run_key = %(key)s ORDER BY v.created_at""",
        key=run_key,
    )
    if not models:
        return f"{sentences[0]} No stored model was trained on them."
    for is_listed, title in ((True, "Trained on them"), (False, "Perhaps trained on them, having no list of patients")):
        if names := [model.version for model in models if model.is_listed == is_listed]:
            sentences.append(f"{title}: {', '.join(names)}.")
    for model in models:
        if model.state == "current":
            release = "release its pin and " if model.pinned else ""
            sentences.append(f"{model.version} is current: {release}run msc_train_{model.kind} to replace it.")
    return " ".join([*sentences, "Delete each with action=delete in msc_promote."])
