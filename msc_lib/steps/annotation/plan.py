"""The first step: fixes the models, checks the source, and deals its new, changed and corrected notes into shards."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass

import numpy as np
import pyarrow as pa

from msc_lib.code_version import results_version
from msc_lib.errors import MscError
from msc_lib.postgres.database import Transaction
from msc_lib.results import generations, publication, runs, source_check, term_corrections
from msc_lib.results.inventory import Inventory
from msc_lib.sources.billing import read_billing
from msc_lib.steps.params import AnnotateParams, SubsetParams
from msc_lib.steps.run import Run
from msc_lib.store import registry
from msc_lib.store.workspace import Counts, Workspace

SHARDS_FOLDER = "shards"  # the notes to annotate, in the columns of `inventory.PENDING`
BILLING_FILE = "billing.parquet"
OVERTAKEN: Counts = {
    "skipped": "A later run, a promotion or an upgrade has overtaken this run, so it publishes nothing."
}
_SMALLEST_FAILURE_SAMPLE = 100
_NOTES_WORTH_TWO_SHARDS = 10_000
_MAX_SHARDS = 1024  # Airflow's default max_map_length
_NOTES_WORTH_A_REBUILD = 50_000


@dataclass(frozen=True)
class Plan:
    """What the later steps need to know of the plan."""

    notes: int
    unchanged: int
    removed: int
    tolerated_failures: int

    def write(self, work: Workspace) -> None:
        work.write_json("plan.json", asdict(self))

    @classmethod
    def read(cls, work: Workspace) -> "Plan":
        return cls(**work.read_json("plan.json"))


def shard_file(shard: int) -> str:
    return f"{SHARDS_FOLDER}/{shard:04}.parquet"


def plan(run: Run) -> Counts:
    with run.results.transaction() as transaction:
        if counts := runs.finished_step(transaction, run.key, "plan"):
            return counts
        current = registry.current_versions(transaction)
        counts = _plan(transaction, run, registry.version_pair(current))
        if "skipped" not in counts:
            counts = {**{kind: version.version for kind, version in current.items()}, **counts}
        runs.finish_step(transaction, run.key, "plan", counts)
    return counts


def _plan(transaction: Transaction, run: Run, versions: tuple[str | None, str | None]) -> Counts:
    params, subset = run.params(AnnotateParams), run.params(SubsetParams)
    read_at = transaction.value("SELECT clock_timestamp()")
    with run.open_source() as source:
        source.select(subset.categories, subset.patients)
        inventory = Inventory(transaction, source)
        billing = read_billing(source)
        sample = source_check.sample_notes(source)

    # This also takes the publication lock, so no generation changes while it is being compared.
    if not publication.claim_latest_reading(transaction, read_at):
        return OVERTAKEN
    published = publication.published_generation(transaction)
    removed = inventory.count_gone(published)
    changes = inventory.note_changes(published)
    source_check.check_source(transaction, sample, billing, published=changes, confirmed=params.confirm_removal)

    outdated = inventory.list_outdated(results_version())
    kept = None if params.force else generations.kept_generation(transaction, versions)
    base = kept.generation if kept else None
    corrections = term_corrections.current_corrections(transaction)
    corrected = term_corrections.outdate_corrected_notes(transaction, base, corrections) if base else 0
    pending = inventory.pending(base, published)
    # Loading and then indexing beats merging more rows than there are into live indexes.
    if base and len(pending) > max(_NOTES_WORTH_A_REBUILD, publication.count_notes(transaction, base)):
        base, pending = None, inventory.pending(None, published)
    generation = generations.create_generation(transaction, run.key, base, versions, read_at)
    term_corrections.set_corrections_of(transaction, generation, corrections)

    unchanged = publication.count_notes(transaction, base) - outdated.get(base, 0) - corrected if base else 0
    tolerated = int(params.max_failed_share * max(len(pending), _SMALLEST_FAILURE_SAMPLE))
    known_failures = publication.count_skipped(transaction, published, failed_only=True)
    Plan(len(pending), unchanged, removed, tolerated + known_failures).write(run.work)
    billed = billing.admissions.select(["encounter_id", "source", "chapters"])
    run.work.write_table(BILLING_FILE, billed.append_column("codes", billing.codes_of(billing.admissions)))
    return {
        "to_annotate": len(pending),
        "for_corrections": corrected,
        "unchanged": unchanged,
        "to_remove": removed,
        "left_out": inventory.list_skipped(generation),
        "unmapped_codes": billing.unmapped_rows,
        "other_system_codes": billing.other_system_rows,
        "shards": _write_shards(run, pending, params.shard_notes),
    }


def _write_shards(run: Run, pending: pa.Table, shard_notes: int) -> int:
    """There is always one, even if empty: a mapped task with none is skipped, and so is all that follows it."""
    shards = max(1, math.ceil(len(pending) / shard_notes))
    if len(pending) >= _NOTES_WORTH_TWO_SHARDS:
        shards += shards % 2  # so that a second core does not idle through the last one
    shards = min(shards, _MAX_SHARDS)
    run.work.remove(SHARDS_FOLDER)
    edges = np.linspace(0, len(pending), shards + 1).astype(int)
    for shard in range(shards):
        run.work.write_table(shard_file(shard), pending[edges[shard] : edges[shard + 1]])
    return shards


def refuse_too_many_failures(reason_by_note: Mapping[str, str], plan: Plan) -> None:
    """A few notes that cannot be processed are listed as skipped. Many mean that something else is wrong."""
    if len(reason_by_note) > plan.tolerated_failures:
        reasons = "; ".join(f"{reason}: {count:,}" for reason, count in Counter(reason_by_note.values()).most_common(3))
        raise MscError(
            f"At least {len(reason_by_note):,} of {plan.notes:,} notes could not be processed ({reasons}), among them "
            f"{', '.join(sorted(reason_by_note)[:5])}. Nothing was published. "
            "Mend the cause, or trigger a run with a higher max_failed_share."
        )
