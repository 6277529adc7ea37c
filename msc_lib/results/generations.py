"""A generation is one set of results, made by one pair of model versions and one version of the code.

Its tables are made empty for a run, attached as partitions when they are whole, and dropped when it is superseded.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from psycopg2.sql import SQL, Composable, Identifier, Literal

from msc_lib.code_version import results_version
from msc_lib.errors import UnavailableError
from msc_lib.postgres.database import Database, Transaction, sql_file

log = logging.getLogger(__name__)

# The rows of the other summaries go with their generation, by a foreign key.
_LARGE_SUMMARIES = ("term_counts", "header_counts", "admissions", "admission_chapters", "keywords")
_MANY_ROWS_A_NOTE = ("segment_spans", "note_sections", "note_chapters", "note_codes")
BY_NOTE = (*_MANY_ROWS_A_NOTE, "notes", "note_texts", "passage_lists")
WRITTEN_BY_SHARDS = (*BY_NOTE, "segment_labels")
PARTITIONED = (*WRITTEN_BY_SHARDS, "problem_counts")
# These tables are wide and are read only by their key, for which a small sample is enough.
_ANALYZE_KEYS = "SET LOCAL default_statistics_target = 10; ANALYZE {} (note_id, generation)"
_ANALYZE = "SET LOCAL default_statistics_target = 30; ANALYZE {}"
# A note's rows lie together, so ANALYZE would guess thousands to a note, and joins would be planned as scans.
# This tells the planner that there are about 20.
_ROWS_OF_A_NOTE = "ALTER TABLE {} ALTER note_id SET (n_distinct = -0.05, n_distinct_inherited = -0.05)"
_SELECT = """SELECT generation, base, colorer_version, sections_version, source_read_at
             FROM msc_data.generations WHERE results_version = %(code)s"""


@dataclass(frozen=True)
class Generation:
    generation: int
    base: int | None  # if set, this generation holds only a run's changes, to be merged into that one
    colorer_version: str | None
    sections_version: str | None
    source_read_at: datetime

    @property
    def versions(self) -> tuple[str | None, str | None]:
        return self.colorer_version, self.sections_version


def partition(table: str, generation: int) -> Identifier:
    return Identifier("msc_data", f"{table}_{generation}")


def partitions(generation: int) -> dict[str, Composable]:
    """For `{notes}` and the like in a SQL file."""
    return {table: partition(table, generation) for table in PARTITIONED}


def generation_of_run(transaction: Transaction, run_key: str) -> Generation | None:
    """None once it is pruned or the code is upgraded. It is kept from being pruned until the transaction ends."""
    row = transaction.row(f"{_SELECT} AND run_key = %(key)s FOR KEY SHARE", code=results_version(), key=run_key)
    return row and Generation(*row)


def kept_generation(transaction: Transaction, versions: tuple[str | None, str | None]) -> Generation | None:
    """The latest generation that these model versions made with this code, and that has been published."""
    row = transaction.row(
        f"""{_SELECT} AND (colorer_version, sections_version) IS NOT DISTINCT FROM %(versions)s
            AND published_at IS NOT NULL ORDER BY published_at DESC LIMIT 1""",
        code=results_version(),
        versions=versions,
    )
    return row and Generation(*row)


def create_generation(
    transaction: Transaction, run_key: str, base: int | None, versions: tuple[str | None, str | None], read_at: datetime
) -> int:
    generation: int = transaction.value(
        """INSERT INTO msc_data.generations
               (run_key, base, colorer_version, sections_version, results_version, source_read_at)
           VALUES (%(run_key)s, %(base)s, %(colorer)s, %(sections)s, %(code)s, %(read_at)s) RETURNING generation""",
        code=results_version(),
        run_key=run_key,
        base=base,
        colorer=versions[0],
        sections=versions[1],
        read_at=read_at,
    )
    for table in PARTITIONED:
        # It stays detached and unindexed while it fills. The check spares ATTACH from scanning it.
        transaction.run(
            SQL(
                "CREATE TABLE {new} (LIKE {parent} INCLUDING STORAGE INCLUDING GENERATED,"
                " CHECK (generation = {generation}));"
                "ALTER TABLE {new} ALTER generation SET DEFAULT {generation}"
            ).format(
                new=partition(table, generation), parent=Identifier("msc_data", table), generation=Literal(generation)
            )
        )
    return generation


def attach(transaction: Transaction, table: str, generation: int) -> None:
    """Builds the partition's indexes. Unlike CREATE TABLE ... PARTITION OF, this does not block readers."""
    parent, child = Identifier("msc_data", table), partition(table, generation)
    name = child.as_string(transaction.connection)
    if not transaction.value("SELECT relispartition FROM pg_class WHERE oid = %(name)s::regclass", name=name):
        transaction.run("SET LOCAL maintenance_work_mem = '400MB'")
        if table == "segment_labels":  # each shard has written all that it uses
            transaction.run(sql_file("results/repeated_labels").format(labels=child))
        for each in (parent, child) if table in _MANY_ROWS_A_NOTE else ():
            transaction.run(SQL(_ROWS_OF_A_NOTE).format(each))
        transaction.run(
            SQL("ALTER TABLE {} ATTACH PARTITION {} FOR VALUES IN ({})").format(parent, child, Literal(generation))
        )
    # Autovacuum never analyzes a partitioned table, and users' joins are planned from its statistics.
    transaction.run(SQL(_ANALYZE_KEYS if table in ("note_texts", "passage_lists") else _ANALYZE).format(parent))


def delete_notes(transaction: Transaction, generation: int, note_ids: Sequence[str]) -> None:
    """Their labels go too, unless another note has them: a label holds words of a note."""
    tables, theirs = partitions(generation), SQL("note_id = ANY({}::text[])").format(Literal(list(note_ids)))
    labels = SQL("SELECT array_agg(DISTINCT label_id) FROM {} WHERE {}").format(tables["segment_spans"], theirs)
    label_ids = transaction.value(labels)
    for table in BY_NOTE:
        transaction.run(SQL("DELETE FROM {} WHERE {}").format(tables[table], theirs))
    transaction.run(sql_file("results/delete_unused_labels").format(**tables), label_ids=label_ids)


def drop_generation(transaction: Transaction, generation: int) -> None:
    transaction.run("DELETE FROM msc_data.generations WHERE generation = %(generation)s", generation=generation)
    for table in _LARGE_SUMMARIES:
        statement = SQL("DELETE FROM {} WHERE generation = %(generation)s").format(Identifier("msc_data", table))
        transaction.run(statement, generation=generation)
    # Last, since dropping a partition locks readers out until the commit.
    transaction.run(SQL("DROP TABLE {}").format(SQL(", ").join(partition(each, generation) for each in PARTITIONED)))


def prune_generations(database: Database, kept_publications: int) -> int:
    """Gives way to readers: what is in use now is dropped by a later run."""
    pruned = 0
    try:
        while True:
            with database.transaction() as transaction:
                transaction.run("SET LOCAL lock_timeout = '100ms'; SELECT FROM msc_data.publication FOR UPDATE")
                generation = transaction.value(
                    sql_file("results/superseded_generations"), kept=kept_publications, version=results_version()
                )
                if generation is None:
                    return pruned
                drop_generation(transaction, generation)
            pruned += 1
    except UnavailableError:
        log.info("Superseded results are in use; a later run will drop them.")
    return pruned
