"""Makes the candidate current if it is better, and records the decision either way."""

from msc_lib.models import gate
from msc_lib.results import runs
from msc_lib.results.publication import lock_publication
from msc_lib.steps.params import GateParams
from msc_lib.steps.run import Run
from msc_lib.steps.training.evaluate import RIVAL_FILE
from msc_lib.store import registry
from msc_lib.store.registry import Decision, Version
from msc_lib.store.workspace import Counts


def promote(run: Run) -> Counts:
    with run.results.transaction() as transaction:
        if counts := runs.finished_step(transaction, run.key, "promote"):
            return counts
        candidate = registry.find_version(transaction, registry.version_name(run.kind, run.key))
        candidate.load(run.work.store)  # refuses it if its files are damaged
        lock_publication(transaction)
        decision, reason = _decide(run, candidate, registry.current_versions(transaction).get(run.kind))
        registry.record_decision(transaction, run.key, candidate, decision, reason)
        outcome = f"{candidate.version}: {decision.replace('_', ' ')}. {reason}"
        counts = {"version": candidate.version, "decision": decision, "outcome": outcome}
        runs.finish_step(transaction, run.key, "promote", counts)
    return counts


def _decide(run: Run, candidate: Version, current: Version | None) -> tuple[Decision, str]:
    params = run.params(GateParams)
    metrics = run.work.read_metrics()
    # A model of everything takes over from a trial unless it is worse, and may well color another share of the words.
    ends_trial = current is not None and current.is_trial and not candidate.is_trial
    objections = gate.objections(
        run.kind,
        metrics,
        margin=0 if ends_trial else params.margin,
        alike=current is not None and current.preset == candidate.preset and not ends_trial,
    )
    if current and candidate.is_trial and not current.is_trial:
        objections.insert(0, f"A trial on a subset never replaces {current.version}, which was trained on everything.")
    figures = gate.summary(run.kind, metrics)
    if objections:
        return "rejected", f"{' '.join(objections)} {figures}"
    if current and current.pinned:
        wait = f"It is better, but {current.version} is pinned."
    elif (current and current.version) != run.work.read_json(RIVAL_FILE):
        wait = "The current model has changed since the two were compared."
    elif params.require_approval:
        wait = "It passes the gate, and this site asks for approval."
    else:
        return "promoted", figures
    return "awaiting_approval", f"{wait} {figures} To use it, approve it in msc_promote."
