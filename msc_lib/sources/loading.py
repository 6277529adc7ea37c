"""Loads MIMIC's CSV files into a source database, in one transaction."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.compute as pc
from psycopg2.errors import UniqueViolation
from psycopg2.sql import SQL, Composable, Identifier
from pydantic import SecretStr

from msc_lib.errors import MscError
from msc_lib.postgres.database import Database, Transaction, sql_file
from msc_lib.sources.csv_files import MimicFile, find_files
from msc_lib.sources.mimic_tables import TABLES, MimicTable

_STAGED = Identifier("staged")


@dataclass(frozen=True)
class LoadedFile:
    path: Path
    table: MimicTable
    rows: int
    added: int  # the others were there already


def load_files(
    url: str,
    paths: Sequence[Path],
    *,
    forget_samples: Callable[[], object] = lambda: None,
    progress: Callable[[Path, int], object] = lambda path, rows: None,
) -> list[LoadedFile]:
    """Adds a user's files. Sample notes give way to them; `forget_samples` must drop what was made of those."""
    files = find_files(paths)
    with _database(url).transaction() as transaction:
        had_samples = _holds_samples(transaction)
        if had_samples:
            transaction.run(SQL("TRUNCATE {}").format(SQL(", ").join(map(_name, TABLES))))
        loaded = _load(transaction, files, is_sample=False, progress=progress)
        if had_samples and not any(file.rows for file in loaded if file.table.holds_notes):
            raise MscError(
                "These files have no notes (the public demo of MIMIC has none), so the sample notes stay. "
                "Load a folder with notes first. Nothing was loaded."
            )
        if had_samples:
            forget_samples()  # last, so that a bad file costs nothing; before the commit, so that it is never missed
    return loaded


def load_samples(url: str, notes: int, *, mimic: int = 3, seed: int = 0) -> list[LoadedFile]:
    """Adds synthetic notes, unless the database holds a user's."""
    from msc_lib.synthetic.folder import write_folder  # slow to import, and `msc load` has no use for it

    with _database(url).transaction() as transaction, TemporaryDirectory() as folder:
        if _holds_samples(transaction) is False:
            raise MscError(
                "This MSC_HOME holds your own notes, and sample notes are never mixed with them. "
                "Set MSC_HOME to another folder for the demo."
            )
        write_folder(Path(folder), notes, mimic=mimic, seed=seed)
        return _load(transaction, find_files([Path(folder)]), is_sample=True, progress=lambda path, rows: None)


def _database(url: str) -> Database:
    return Database(SecretStr(url), "msc_source")


def _name(table: MimicTable) -> Identifier:
    return Identifier(table.schema, table.name)


def _holds_samples(transaction: Transaction) -> bool | None:
    """None while nothing has been loaded. Waits for any other load, and creates the tables."""
    transaction.run("SELECT pg_advisory_xact_lock(hashtext('msc load'))")
    if transaction.value("SELECT to_regclass('msc_load.contents') IS NULL"):
        transaction.run(sql_file("source/tables"))
    is_sample: bool | None = transaction.value("SELECT is_sample FROM msc_load.contents")
    return is_sample


def _load(
    transaction: Transaction, files: list[MimicFile], *, is_sample: bool, progress: Callable[[Path, int], object]
) -> list[LoadedFile]:
    loaded = []
    for file in files:
        try:
            loaded.append(_load_file(transaction, file, progress))
        except UniqueViolation as error:  # its detail names the key and nothing else
            raise MscError(
                f"A note id occurs twice in {file.path}: {error.diag.message_detail} Remove the second copy, or give "
                "each note an id of its own. Nothing was loaded."
            ) from None
    if shared := transaction.value(
        "SELECT note_id FROM mimiciv_note.discharge JOIN mimiciv_note.radiology USING (note_id) LIMIT 1"
    ):
        raise MscError(
            f"The note id {shared} would be in both discharge and radiology. Rename one. Nothing was loaded."
        )
    transaction.run("DELETE FROM msc_load.contents; INSERT INTO msc_load.contents VALUES (%(flag)s)", flag=is_sample)
    return loaded


def _load_file(transaction: Transaction, file: MimicFile, progress: Callable[[Path, int], object]) -> LoadedFile:
    table = _name(file.table)
    must_merge = transaction.value(SQL("SELECT EXISTS (SELECT FROM {})").format(table))
    if must_merge:
        transaction.run(SQL("CREATE TEMPORARY TABLE staged (LIKE {} INCLUDING COMPRESSION)").format(table))
    rows = 0
    for batch in _read_ahead(_storable_rows(file)):
        transaction.insert_table(_STAGED if must_merge else table, batch)
        rows += len(batch)
        progress(file.path, rows)
    added = _merge(transaction, file) if must_merge else rows
    return LoadedFile(file.path, file.table, rows, added)


def _storable_rows(file: MimicFile) -> Iterator[pa.Table]:
    for batch in file.read(file.table.columns.names):
        if file.table.holds_notes and (bad := batch.filter(pc.match_substring_regex(batch["text"], r"\x00"))):
            raise MscError(
                f"Note {bad[file.table.key[0]][0]} in {file.path} holds a NUL character, which PostgreSQL cannot "
                "store. Replace it with a space. Nothing was loaded."
            )
        yield batch


def _read_ahead(batches: Iterator[pa.Table]) -> Iterator[pa.Table]:
    """Parses the next batch while the server takes this one."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = reader.submit(next, batches, None)
            yield batch


def _merge(transaction: Transaction, file: MimicFile) -> int:
    table, key = _name(file.table), file.table.key

    def columns_of(alias: str) -> Composable:
        return SQL(", ").join(Identifier(alias, name) for name in file.table.columns.names if name in file.header.names)

    transaction.run(SQL("ANALYZE staged ({})").format(Identifier(key[0])))
    transaction.run(
        sql_file("source/drop_known_rows").format(
            table=table,
            join_column=Identifier(key[0]),
            staged_columns=columns_of("staged"),
            loaded_columns=columns_of("loaded"),
        )
    )
    keys = SQL(", ").join(map(Identifier, key))
    if clash := transaction.row(SQL("SELECT {0} FROM staged JOIN {1} USING ({0}) LIMIT 1").format(keys, table)):
        named = " and ".join(f"{column} {value}" for column, value in zip(key, clash, strict=True))
        raise MscError(
            f"The row with {named} in {file.path} differs from the one that is loaded under that id. Nothing was "
            "loaded. Give the new rows ids of their own, or load this folder into another MSC_HOME."
        )
    added = transaction.run(SQL("INSERT INTO {} SELECT * FROM staged").format(table))
    transaction.run("DROP TABLE staged")
    return added
