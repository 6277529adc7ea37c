"""The floor for msc_annotate: PostgreSQL alone reads the notes, takes in the published rows and indexes them."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.plain_pipeline import PROCESSES
from benchmarks.timed_stack import TimedStack
from msc_lib.postgres.database import results_database, source_database

# Every table with rows of a generation, the largest first. The stack must have only one generation.
TABLES = """SELECT relname FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attname = 'generation'
            WHERE relnamespace = 'msc_data'::regnamespace AND relkind = 'r' ORDER BY pg_table_size(c.oid) DESC"""
INDEXES = "SELECT indexdef FROM pg_indexes WHERE schemaname = 'msc_data' AND tablename = %(table)s"


def floor_seconds(stack: TimedStack) -> float:
    """The rows lie ready in files, in COPY's binary format. No text is annotated, and no summary is computed."""
    connections = stack.servers.home.access().connections()
    results = results_database(connections)
    with results.transaction() as transaction:
        transaction.run("CREATE SCHEMA floor")
        files = [stack.scratch / row.relname for row in transaction.rows(TABLES)]
        for path in files:
            with path.open("wb") as rows:
                transaction.copy(f"COPY (TABLE msc_data.{path.name}) TO STDOUT (FORMAT binary)", rows)

    def read_notes() -> None:
        with source_database(connections).transaction() as transaction, Path(os.devnull).open("wb") as nowhere:
            transaction.copy("COPY mimiciv_note.discharge TO STDOUT (FORMAT binary)", nowhere)

    def fill(path: Path) -> None:
        with results.transaction() as transaction, path.open("rb") as rows:
            transaction.run(f"CREATE TABLE floor.{path.name} (LIKE msc_data.{path.name} INCLUDING STORAGE)")
            transaction.copy(f"COPY floor.{path.name} FROM STDIN (FORMAT binary)", rows)
            for index in transaction.rows(INDEXES, table=path.name):
                transaction.run(index.indexdef.replace(" ON msc_data.", " ON floor."))

    stack.settle()
    start = time.perf_counter()
    with ThreadPoolExecutor(PROCESSES) as pool:
        for work in [pool.submit(read_notes), *(pool.submit(fill, path) for path in files)]:
            work.result()
    return time.perf_counter() - start
