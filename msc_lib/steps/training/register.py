"""Stores the candidate as a version that never changes."""

from msc_lib.models.manifest import Lineage
from msc_lib.results import runs
from msc_lib.steps.run import Run
from msc_lib.steps.training.extract import LINEAGE_FILE
from msc_lib.store import registry
from msc_lib.store.workspace import Counts


def register(run: Run) -> Counts:
    work = run.work
    with run.results.transaction() as transaction:
        if counts := runs.finished_step(transaction, run.key, "register"):
            return counts
        lineage = Lineage(**work.read_json(LINEAGE_FILE))
        version = registry.add_version(
            transaction, work.store, run.key, work.read_model(), lineage, work.read_metrics()
        )
        counts = {"version": version}
        runs.finish_step(transaction, run.key, "register", counts)
    return counts
