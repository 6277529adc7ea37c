"""Shows the run's results in one transaction, unless a promotion or a later run has overtaken it."""

import pyarrow as pa

from msc_lib.postgres.database import Transaction
from msc_lib.results import generations, publication, runs, summaries
from msc_lib.results.generations import Generation
from msc_lib.steps.annotation.plan import BILLING_FILE, GONE_FILE, SHARDS_FOLDER, SUPERSEDED, Plan
from msc_lib.steps.params import AnnotateParams
from msc_lib.steps.run import Run
from msc_lib.store import registry
from msc_lib.store.workspace import Counts


def publish(run: Run) -> Counts:
    with run.results.transaction() as transaction:
        counts = runs.finished_step(transaction, run.key, "publish")
        if counts is None:
            publication.lock_publication(transaction)
            generation = generations.generation_of_run(transaction, run.key)
            if generation is None or _is_overtaken(transaction, generation):
                return SUPERSEDED
            counts = _publish(transaction, run, generation)
            runs.finish_step(transaction, run.key, "publish", counts)
    generations.prune_generations(run.results, run.params(AnnotateParams).kept_publications)
    return counts


def _is_overtaken(transaction: Transaction, generation: Generation) -> bool:
    if generation.versions != registry.version_pair(registry.current_versions(transaction)):
        return True
    kept = generations.kept_generation(transaction, generation.versions)
    if generation.base and generation.base != (kept and kept.generation):
        return True
    return kept is not None and kept.source_read_at > generation.source_read_at


def _publish(transaction: Transaction, run: Run, generation: Generation) -> Counts:
    plan = Plan.read(run.work)
    written = plan.notes - publication.count_skipped(transaction, generation.generation, failed_only=True)
    skipped = publication.count_skipped(transaction, generation.generation)
    if generation.base:
        outdated = [run.work.read_table(GONE_FILE), *run.work.read_parts(SHARDS_FOLDER, ["note_id"])]
        publication.merge(transaction, generation, generation.base, pa.concat_tables(outdated))
        summaries.rank_keywords(transaction, generation.base, run.params(AnnotateParams).keyword_min_patients)
    publication.replace_billing(transaction, run.work.read_table(BILLING_FILE))
    publication.point_to(transaction, generation.base or generation.generation)
    runs.set_note_counts(transaction, run.key, written, skipped, plan.unchanged, plan.removed)
    counts: Counts = {"written": written, "left_out": skipped, "unchanged": plan.unchanged, "removed": plan.removed}
    listed = ", ".join(f"{name.replace('_', ' ')}: {count:,}" for name, count in counts.items())
    verdict = "Published." if written or plan.removed else "The published results were up to date already."
    return counts | {"outcome": f"{verdict} Notes {listed}."}
