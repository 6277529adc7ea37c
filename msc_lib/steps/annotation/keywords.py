"""The third step: indexes a whole new generation and sums it up, keyword counts included, while nobody sees it."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

from msc_lib.postgres.database import Transaction
from msc_lib.results import generations, summaries
from msc_lib.steps.annotation.plan import OVERTAKEN, Plan, refuse_too_many_failures
from msc_lib.steps.run import Run
from msc_lib.store.workspace import Counts

_CONNECTIONS = 2  # one of them takes the slowest table or summary, which is half of the work


def keywords(run: Run) -> Counts:
    with run.results.transaction() as transaction:
        generation = generations.generation_of_run(transaction, run.key)
        if generation is None:
            return OVERTAKEN
        failures = transaction.rows(
            "SELECT note_id, reason FROM msc_data.skipped_notes WHERE generation = %(generation)s AND failed",
            generation=generation.generation,
        )
        refuse_too_many_failures(dict(failures), Plan.read(run.work))
        if generation.base:
            return {"terms": "updated by publish, in the transaction that merges the changes"}
        _side_by_side(run, generations.attach, generations.WRITTEN_BY_SHARDS, generation.generation)
        _side_by_side(run, summaries.summarize_all, summaries.SUMMARIES, generation.generation)
        query = "SELECT count(*) FROM msc_data.term_counts WHERE generation = %(generation)s"
        return {"terms": transaction.value(query, generation=generation.generation)}


def _side_by_side(
    run: Run, work: Callable[[Transaction, str, int], None], names: Iterable[str], generation: int
) -> None:
    """Each commits on its own, and can be done again."""

    def commit(name: str) -> None:
        with run.results.transaction() as transaction:
            work(transaction, name, generation)

    with ThreadPoolExecutor(_CONNECTIONS) as pool:
        list(pool.map(commit, names))
