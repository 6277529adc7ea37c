"""The record of each run: its parameters, its state and the steps that it has finished."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, Literal

from psycopg2.extras import Json

from msc_lib.errors import MscError
from msc_lib.postgres.database import Database, Transaction
from msc_lib.sources.database_tables import SourceSchemas
from msc_lib.store.object_store import ObjectStore
from msc_lib.store.workspace import Counts

WORK_FOLDER = "work"
STOPPED = "msc_forget has stopped this run, since it may hold the notes of a forgotten patient. Trigger a new one."
_DATA_LOCK = "notes and results"
State = Literal["running", "succeeded", "skipped", "failed"]


def add_run(
    transaction: Transaction,
    key: str,
    dag_id: str,
    airflow_run_id: str,
    parameters: dict[str, Any],
    *,
    by_hand: bool,
    triggered_by: str | None,
) -> bool:
    """False when the run exists: it keeps the parameters that it started with."""
    added = transaction.run(
        """INSERT INTO msc_data.runs (run_key, dag_id, airflow_run_id, by_hand, parameters, source_schemas,
                                      triggered_by)
           VALUES (%(key)s, %(dag_id)s, %(airflow_run_id)s, %(by_hand)s, %(parameters)s, %(schemas)s, %(triggered_by)s)
           ON CONFLICT DO NOTHING""",
        key=key,
        dag_id=dag_id,
        airflow_run_id=airflow_run_id,
        by_hand=by_hand,
        triggered_by=triggered_by,
        parameters=Json(parameters),
        schemas=Json(SourceSchemas().model_dump()),
    )
    return added == 1


def read_run(transaction: Transaction, key: str) -> Any:
    row = transaction.row("SELECT * FROM msc_data.runs WHERE run_key = %(key)s", key=key)
    if row is None:
        raise MscError(f"msc_results has no run {key!r}. Check that it is the database that the first task used.")
    return row


def set_state(transaction: Transaction, key: str, state: State, message: str | None = None) -> None:
    transaction.run(
        """UPDATE msc_data.runs
           SET state = %(state)s, message = %(message)s, active_at = now(),
               finished_at = CASE WHEN %(state)s <> 'running' THEN now() END
           WHERE run_key = %(key)s AND state NOT IN ('succeeded', 'skipped')""",
        key=key,
        state=state,
        message=message,
    )


def fail_unfinished(transaction: Transaction, dag_id: str, airflow_run_id: str) -> None:
    query = """SELECT run_key FROM msc_data.runs
               WHERE (dag_id, airflow_run_id, state) = (%(dag_id)s, %(run_id)s, 'running')"""
    for row in transaction.rows(query, dag_id=dag_id, run_id=airflow_run_id):
        set_state(transaction, row.run_key, "failed", "A task was killed or could not start. Its log says why.")


def set_note_counts(
    transaction: Transaction, key: str, written: int, skipped: int, unchanged: int = 0, removed: int = 0
) -> None:
    transaction.run(
        """UPDATE msc_data.runs SET (notes_written, notes_skipped, notes_unchanged, notes_removed) = %(counts)s
           WHERE run_key = %(key)s""",
        key=key,
        counts=(written, skipped, unchanged, removed),
    )


def step_marker(step: str, shard: int | None = None) -> str:
    return step if shard is None else f"{step}/{shard}"


def finished_step(transaction: Transaction, key: str, step: str) -> Counts | None:
    """Waits for another attempt that is about to finish the step, and keeps others out until this transaction ends."""
    transaction.run("SELECT pg_advisory_xact_lock(hashtext(%(key)s), hashtext(%(step)s))", key=key, step=step)
    counts: Counts | None = transaction.value(
        "SELECT counts FROM msc_data.finished_steps WHERE (run_key, step) = (%(key)s, %(step)s)", key=key, step=step
    )
    return counts


def finish_step(transaction: Transaction, key: str, step: str, counts: Counts) -> None:
    transaction.run(
        "INSERT INTO msc_data.finished_steps VALUES (%(key)s, %(step)s, %(counts)s) ON CONFLICT DO NOTHING",
        key=key,
        step=step,
        counts=Json(counts),
    )


@contextmanager
def step_in_progress(database: Database, key: str, *, uses_data: bool) -> Iterator[None]:
    """Holds the locks for which msc_forget waits. A step `uses_data` if it reads the source or writes results."""
    held = ExitStack()
    try:
        transaction = held.enter_context(database.transaction())
        for name in (_DATA_LOCK, key) if uses_data else (key,):
            transaction.run("SELECT pg_advisory_xact_lock_shared(hashtext(%(name)s), 0)", name=name)
        yield
    finally:
        with suppress(MscError):  # hours of training are not lost because the server restarted meanwhile
            held.close()


def keep_steps_out(transaction: Transaction) -> None:
    """Waits until no step uses the source or the results, and lets none begin until this transaction ends."""
    transaction.run("SELECT pg_advisory_xact_lock(hashtext(%(name)s), 0)", name=_DATA_LOCK)


def wait_for_stopped(transaction: Transaction) -> None:
    """Until no step of a stopped run is in progress. Airflow ends a step after 12 hours, so older runs have none."""
    transaction.run(
        """SELECT pg_advisory_xact_lock(hashtext(run_key), 0) FROM msc_data.runs
           WHERE is_stopped AND active_at > now() - interval '7 days'"""
    )


def stop_unfinished(transaction: Transaction) -> int:
    """Keeps every run that reads notes from going on or being resumed. Returns how many were running."""
    rows = transaction.rows(
        """UPDATE msc_data.runs SET is_stopped = true
           WHERE state IN ('running', 'failed') AND dag_id NOT IN ('msc_promote', 'msc_forget')
           RETURNING run_key, state"""
    )
    running = [row.run_key for row in rows if row.state == "running"]
    for key in running:
        set_state(transaction, key, "skipped", STOPPED)
    return len(running)


def resumable(transaction: Transaction) -> set[str]:
    """The keys of the runs that may still need their work files."""
    query = "SELECT run_key FROM msc_data.runs WHERE state IN ('running', 'failed') AND NOT is_stopped"
    return {row.run_key for row in transaction.rows(query)}


def prune_work_files(transaction: Transaction, store: ObjectStore) -> None:
    """They hold copies of notes. Those of a failed run stay for a week, so that clearing its task resumes it."""
    with_files = sorted({key.split("/")[1] for key in store.keys(WORK_FOLDER)})
    for row in transaction.rows(
        """SELECT run_key FROM msc_data.runs WHERE run_key = ANY(%(keys)s)
           AND (state IN ('succeeded', 'skipped') OR is_stopped OR active_at < now() - interval '7 days')""",
        keys=with_files,
    ):
        store.remove(f"{WORK_FOLDER}/{row.run_key}")
