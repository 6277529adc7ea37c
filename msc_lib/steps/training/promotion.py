"""From a trained candidate to the current model: evaluate, register and promote, or a person's set_current."""

from dataclasses import replace
from typing import Any

from msc_lib.errors import MscError
from msc_lib.models import gate
from msc_lib.models.files import Kind, Model
from msc_lib.models.metric import Metric
from msc_lib.postgres.database import Transaction
from msc_lib.results import publication, runs
from msc_lib.results.generations import kept_generation
from msc_lib.results.term_corrections import corrections_of
from msc_lib.steps import extracted
from msc_lib.steps.params import GateParams, PromoteParams
from msc_lib.steps.pipelines import MODEL_PARAMS
from msc_lib.steps.run import Run
from msc_lib.steps.training.extraction import LINEAGE_FILE
from msc_lib.store import registry
from msc_lib.store.model_folder import DamagedModelError, Lineage
from msc_lib.store.registry import Decision, Version
from msc_lib.store.workspace import Counts, Workspace

COMPARED_WITH_FILE = "compared_with.json"  # the version that was current when `evaluate` ran


def measure(kind: Kind, work: Workspace, params: Any, model: Model) -> list[Metric]:
    """The model's figures on the run's test split."""
    match kind:
        case "colorer":
            from msc_lib.steps.colorer.measure import measure as measure_colorer

            return measure_colorer(work, params, model)
        case "sections":
            from msc_lib.steps.sections.measure import measure as measure_sections

            return measure_sections(work, params, model)


def evaluate(run: Run) -> Counts:
    """Measures the candidate and the current model on the same held-out patients."""
    params = run.params(MODEL_PARAMS[run.kind])
    metrics = measure(run.kind, run.work, params, run.work.read_model())
    counts: Counts = {name: round(value, 4) for name, value in gate.headline(metrics).items()}
    with run.results.transaction() as transaction:
        current = registry.current_versions(transaction)[run.kind]
    try:
        figures = measure(run.kind, run.work, params, current.load(run.work.store))
        metrics += [replace(metric, variant=gate.CURRENT) for metric in figures if metric.variant is None]
        counts["compared_with"] = current.version
    except DamagedModelError as error:
        # Retraining is how a site replaces a damaged model, so the run goes on.
        counts["not_compared"] = str(error)
    run.work.write_metrics("evaluate", metrics)
    run.work.write_json(COMPARED_WITH_FILE, current.version)
    return counts


def register(run: Run) -> Counts:
    """Stores the candidate as a version that never changes."""
    work = run.work
    with run.results.transaction() as transaction:
        if counts := runs.finished_step(transaction, run.key, "register"):
            return counts
        lineage = Lineage(**work.read_json(LINEAGE_FILE))
        parts = work.read_parts(extracted.NOTES_FOLDER, ["patient"])
        patients = [key for part in parts for key in part["patient"].unique().to_pylist()]
        version = registry.add_version(
            transaction, work.store, run.key, work.read_model(), lineage, work.read_metrics(), patients
        )
        counts = {"version": version}
        runs.finish_step(transaction, run.key, "register", counts)
    return counts


def promote(run: Run) -> Counts:
    """Makes the candidate current if it is better, and records the decision either way."""
    with run.results.transaction() as transaction:
        if counts := runs.finished_step(transaction, run.key, "promote"):
            return counts
        candidate = registry.find_version(transaction, registry.version_name(run.kind, run.key))
        candidate.load(run.work.store)  # refuses it if its files are damaged
        publication.lock_publication(transaction)
        decision, reason = _decide(run, candidate, registry.current_versions(transaction)[run.kind])
        registry.record_decision(transaction, run.key, candidate, decision, reason)
        outcome = f"{candidate.version}: {decision.replace('_', ' ')}. {reason}"
        counts = {"version": candidate.version, "decision": decision, "outcome": outcome}
        runs.finish_step(transaction, run.key, "promote", counts)
    return counts


def _decide(run: Run, candidate: Version, current: Version) -> tuple[Decision, str]:
    params = run.params(GateParams)
    metrics = run.work.read_metrics()
    # A model trained on all the notes replaces a trial with no margin, and may color another share of the words.
    ends_trial = current.is_trial and not candidate.is_trial
    # One that holds a forgotten patient has to go, however good it is. The candidate has only the baseline to beat.
    must_go = current.holds_forgotten_patient
    objections = gate.objections(
        run.kind,
        [metric for metric in metrics if not (must_go and metric.variant == gate.CURRENT)],
        margin=0 if ends_trial else params.margin,
        same_preset=current.preset == candidate.preset and not ends_trial,
    )
    if candidate.is_trial and not (current.is_trial or current.is_builtin):
        objections.insert(0, f"A trial on a subset never replaces {current.version}, which was trained on everything.")
    figures = gate.summary(run.kind, metrics)
    if must_go:
        figures += f" {current.version} holds a forgotten patient, so it need not be beaten."
    if objections:
        return "rejected", f"{' '.join(objections)} So it does not replace {current.version}. {figures}"
    if current.pinned:
        wait = f"{current.version} is pinned." if must_go else registry.HELD_BY_PIN.format(current.version)
    elif current.version != run.work.read_json(COMPARED_WITH_FILE):
        wait = "The current model has changed since the two were compared."
    elif params.require_approval:
        wait = "It passes the gate, and this site asks for approval."
    else:
        return "promoted", figures
    return "awaiting_approval", f"{wait} {figures} To use it, approve it in msc_promote."


def set_current(run: Run) -> Counts:
    """A person's decision: approve a version, roll back to one and pin it, release a pin, or delete a version."""
    params = run.params(PromoteParams)
    params.require_complete()
    version, reason = params.version.strip(), params.reason.strip()
    if params.action == "delete":
        return _delete(run, version, reason)
    with run.results.transaction() as transaction:
        if counts := runs.finished_step(transaction, run.key, "set_current"):
            return counts
        publication.lock_publication(transaction)
        if params.action == "release":
            counts = _release(transaction, run, version, reason)
        else:
            counts = _make_current(
                transaction, run, version, "pinned" if params.action == "pin" else "approved", reason
            )
        runs.finish_step(transaction, run.key, "set_current", counts)
    return counts


def _make_current(transaction: Transaction, run: Run, name: str, decision: Decision, reason: str) -> Counts:
    version = registry.find_version(transaction, name)
    if version.holds_forgotten_patient:
        raise MscError(
            f"{name} was trained on a patient who has been forgotten, or may have been, so it cannot be approved or "
            f"pinned. Run msc_train_{version.kind} for a new version, or use {version.kind}-builtin."
        )
    version.load(run.work.store)  # refuses it if its files are damaged
    registry.record_decision(transaction, run.key, version, decision, reason)
    kept = kept_generation(transaction, registry.version_pair(registry.current_versions(transaction)))
    shown = corrections_of(transaction, publication.published_generation(transaction))
    if kept and corrections_of(transaction, kept.generation) != shown:
        results = (
            "Its kept results were made with other term corrections; "
            "the present ones stay until msc_annotate has redone the notes that those touch."
        )
    elif kept:
        publication.point_to(transaction, kept.generation)
        results = "Its kept results are published; msc_annotate brings them up to date."
    else:
        results = (
            "No results of this pair of models are kept from this version of msc; "
            "the present ones stay until msc_annotate has new ones."
        )
    return {"version": name, "decision": decision, "outcome": f"{name} is current and {decision}. {results}"}


def _release(transaction: Transaction, run: Run, name: str, reason: str) -> Counts:
    pinned = [each for each in registry.current_versions(transaction).values() if each.pinned]
    chosen = [each for each in pinned if name in ("", "all", each.version)]
    if not chosen:
        listed = ", ".join(each.version for each in pinned) or "none"
        raise MscError(f"There is no pin to release{name and f' on {name!r}'}. Pinned versions: {listed}.")
    for version in chosen:
        registry.record_decision(transaction, run.key, version, "released", reason)
    return {
        "decision": "released",
        "outcome": f"Retraining may replace {' and '.join(v.version for v in chosen)} again.",
    }


def _delete(run: Run, name: str, reason: str) -> Counts:
    """The files go last, so no version in use ever lacks them. If that fails, a second attempt removes them."""
    with run.results.transaction() as transaction:
        publication.lock_publication(transaction)
        version = registry.find_version(transaction, name)
        if not version.is_deleted:
            _refuse_if_in_use(transaction, version)
            registry.record_decision(transaction, run.key, version, "deleted", reason)
            # Its kept results can never be published again, so the next msc_annotate prunes them.
            transaction.run(
                """UPDATE msc_data.generations SET results_version = NULL
                   WHERE %(version)s IN (colorer_version, sections_version)""",
                version=name,
            )
    run.work.store.remove(f"{registry.MODELS_FOLDER}/{name}")
    return {"version": name, "decision": "deleted", "outcome": f"{name} is deleted, with its files."}


def _refuse_if_in_use(transaction: Transaction, version: Version) -> None:
    use = transaction.row(
        """SELECT state = 'current' AS is_current,
                  EXISTS (SELECT FROM msc_data.generations JOIN msc_data.publication USING (generation)
                          WHERE version IN (colorer_version, sections_version)) AS is_published,
                  EXISTS (SELECT FROM msc_data.runs r WHERE r.run_key = v.run_key AND r.state = 'running') AS is_running
           FROM msc.model_versions v WHERE version = %(version)s""",
        version=version.version,
    )
    obstacles = {
        "it is built in, and holds nothing of your notes": version.is_builtin,
        "it is current. Train, approve or pin another first": use.is_current,
        "it made the published results. Run msc_annotate first": use.is_published,
        "its training has not ended. Wait for that run": use.is_running,
    }
    if obstacle := next((cause for cause, applies in obstacles.items() if applies), None):
        raise MscError(f"{version.version} cannot be deleted: {obstacle}.")
