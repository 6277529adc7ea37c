"""A person's decision: approve a version, roll back to one and pin it, or release the pin."""

from msc_lib.errors import MscError
from msc_lib.postgres.database import Transaction
from msc_lib.results import publication, runs
from msc_lib.results.generations import kept_generation
from msc_lib.steps.params import PromoteParams
from msc_lib.steps.run import Run
from msc_lib.store import registry
from msc_lib.store.registry import Decision
from msc_lib.store.workspace import Counts


def set_current(run: Run) -> Counts:
    params = run.params(PromoteParams)
    version, reason = (params.version or "").strip(), (params.reason or "").strip()
    if not reason:
        raise MscError("The parameter reason is empty. Say why: it is recorded with the decision.")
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
    version.load(run.work.store)  # refuses it if its files are damaged
    registry.record_decision(transaction, run.key, version, decision, reason)
    if kept := kept_generation(transaction, registry.version_pair(registry.current_versions(transaction))):
        publication.point_to(transaction, kept.generation)
        results = "Its kept results are published; msc_annotate brings them up to date."
    else:
        results = "No results of this pair of models are kept; the present ones stay until msc_annotate has new ones."
    return {"version": name, "decision": decision, "outcome": f"{name} is current and {decision}. {results}"}


def _release(transaction: Transaction, run: Run, name: str, reason: str) -> Counts:
    pinned = [each for each in registry.current_versions(transaction).values() if each.pinned]
    chosen = [each for each in pinned if name in ("", each.version)]
    if not chosen:
        listed = ", ".join(each.version for each in pinned) or "none"
        raise MscError(f"There is no pin to release{name and f' on {name!r}'}. Pinned versions: {listed}.")
    for version in chosen:
        registry.record_decision(transaction, run.key, version, "released", reason)
    return {
        "decision": "released",
        "outcome": f"Retraining may replace {' and '.join(v.version for v in chosen)} again.",
    }
