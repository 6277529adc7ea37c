"""The last step: shows the run's results in one transaction, unless something has overtaken the run."""

from msc_lib.postgres.database import Transaction
from msc_lib.results import generations, publication, runs
from msc_lib.results.generations import Generation
from msc_lib.steps.annotation.plan import BILLING_FILE, OVERTAKEN, Plan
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
                return OVERTAKEN
            counts = _publish(transaction, run, generation)
            runs.finish_step(transaction, run.key, "publish", counts)
    generations.prune_generations(run.results, run.params(AnnotateParams).kept_publications)
    return counts


def _is_overtaken(transaction: Transaction, generation: Generation) -> bool:
    kept = generations.kept_generation(transaction, generation.versions)
    return (
        generation.versions != registry.version_pair(registry.current_versions(transaction))
        or generation.base not in (None, kept and kept.generation)
        or not publication.claim_latest_reading(transaction, generation.source_read_at)
    )


def _publish(transaction: Transaction, run: Run, generation: Generation) -> Counts:
    plan = Plan.read(run.work)
    written = plan.notes - publication.count_skipped(transaction, generation.generation, failed_only=True)
    skipped = publication.count_skipped(transaction, generation.generation)
    also_changed = publication.publish_run(
        transaction, generation, run.work.read_table(BILLING_FILE), run.params(AnnotateParams).keyword_min_patients
    )
    runs.set_note_counts(transaction, run.key, written, skipped, plan.unchanged, plan.removed)
    counts: Counts = {"written": written, "left_out": skipped, "unchanged": plan.unchanged, "removed": plan.removed}
    notes = "Notes " + ", ".join(f"{name.replace('_', ' ')}: {count:,}" for name, count in counts.items())
    if also_changed:
        outcome = f"Published. {notes}. Also changed: {', '.join(also_changed)}."
    elif written or plan.removed:
        outcome = f"Published. {notes}."
    else:
        outcome = f"The published results were up to date already. {notes}."
    return counts | {"outcome": outcome}
