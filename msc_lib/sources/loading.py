"""Loads files into the embedded source database, in one transaction, and removes a patient from it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.compute as pc
from psycopg2.errors import UniqueViolation
from psycopg2.sql import SQL, Composable, Identifier, Literal
from pydantic import SecretStr

from msc_lib.errors import MscError
from msc_lib.postgres.database import Database, Transaction, sql_file
from msc_lib.sources.contract import role_of
from msc_lib.sources.file_source import whole_rows
from msc_lib.sources.layouts import MIMIC, TABLES, Table
from msc_lib.sources.markup import format_named
from msc_lib.sources.source import REPEAT_REMEDY
from msc_lib.sources.table_files import TableFile, find_files

_STAGED = Identifier("staged")
# What `--replace` replaces as a whole. For diagnoses it is the encounter, since a coder also takes codes away.
_REPLACED_BY = {"notes": "note_id", "diagnoses": "encounter_id", "concepts": "concept"}


@dataclass(frozen=True)
class LoadedFile:
    paths: list[Path]  # several only for split notes, which are joined across files
    table: Table
    rows: int  # of split notes: the notes
    added: int  # the others were there already
    forgotten: int  # rows of patients that msc_forget has removed; not among `rows`
    replaced: int  # rows of earlier loads that were deleted to make way


def load_files(
    url: str,
    paths: Sequence[Path],
    *,
    replace: bool = False,
    forget_samples: Callable[[], object] = lambda: None,
    progress: Callable[[Path, int], object] = lambda path, rows: None,
) -> list[LoadedFile]:
    """Adds a user's files. Sample notes give way to them; `forget_samples` must drop what was made of those."""
    files = find_files(paths)
    with _database(url).transaction() as transaction:
        _prepare(transaction)
        had_samples = _is_sample(transaction)
        if had_samples:
            transaction.run(SQL("TRUNCATE msc_load.forgotten, {}").format(SQL(", ").join(map(_name, MIMIC))))
        loaded = _load(transaction, files, is_sample=False, replace=replace, progress=progress)
        if had_samples and not any(file.rows for file in loaded if file.table.holds == "notes"):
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
        _prepare(transaction)
        if _is_sample(transaction) is False:
            raise MscError(
                "This MSC_HOME holds your own notes, and sample notes are never mixed with them. "
                "Set MSC_HOME to another folder for the demo."
            )
        write_folder(Path(folder), notes, mimic=mimic, seed=seed)
        return _load(transaction, find_files([Path(folder)]), is_sample=True)


def holds_samples(url: str) -> bool:
    with _database(url).transaction() as transaction:
        return _has_tables(transaction) and bool(_is_sample(transaction))


def forget_patient(url: str, source: str, patient_id: str) -> int:
    """Deletes a patient's notes and diagnoses, and keeps later loads from adding them. Returns the rows deleted."""
    with _database(url).transaction() as transaction:
        _prepare(transaction)
        tables = [each for each in _created_tables(transaction) if each.source == source and each.holds != "concepts"]
        encounters = SQL("SELECT {}::text FROM {} WHERE {}::text = %(patient)s")
        theirs: list[tuple[str, str | None]] = [(patient_id, None)]
        for table in tables:
            encounter, patient = (Identifier(table.name_of(role)) for role in ("encounter_id", "patient_id"))
            rows = transaction.rows(encounters.format(encounter, _name(table), patient), patient=patient_id)
            theirs += [(patient_id, encounter_id) for (encounter_id,) in rows]
        _list_as_forgotten(transaction, source, theirs)
        return sum(_delete_forgotten(transaction, table) for table in tables)


def _list_as_forgotten(transaction: Transaction, source: str, ids: Iterable[tuple[str, str | None]]) -> None:
    """Takes patients' ids with their encounters' ids, since a diagnosis may name only the encounter."""
    patients, encounters = map(list, zip(*ids, strict=True))
    transaction.run(
        """INSERT INTO msc_load.forgotten SELECT %(source)s, * FROM unnest(%(patients)s::text[], %(encounters)s::text[])
           EXCEPT TABLE msc_load.forgotten""",
        source=source,
        patients=patients,
        encounters=encounters,
    )


def _delete_forgotten(transaction: Transaction, table: Table) -> int:
    is_theirs = SQL(" OR ").join(
        SQL("{}::text = ANY({}::text[])").format(Identifier(name), Literal(ids))
        for name, ids in _forgotten(transaction, table).items()
    )
    if rows := transaction.run(SQL("DELETE FROM {} WHERE {}").format(_name(table), is_theirs)):
        transaction.run(SQL("ANALYZE {}").format(_name(table)))  # the planner's statistics quote rows
    return rows


def _forgotten(transaction: Transaction, table: Table) -> dict[str, list[str]]:
    """By column, the ids whose rows the table must not hold."""
    query = "SELECT DISTINCT {0} FROM msc_load.forgotten WHERE source = %(source)s AND {0} IS NOT NULL"
    roles = {"notes": ["patient_id"], "diagnoses": ["patient_id", "encounter_id"], "concepts": []}[table.holds]
    return {
        table.name_of(role): [row[0] for row in transaction.rows(SQL(query).format(SQL(role)), source=table.source)]
        for role in roles
    }


def _created_tables(transaction: Transaction) -> list[Table]:
    return [each for each in TABLES if transaction.value("SELECT to_regclass(%(name)s)", name=each.place)]


def _database(url: str) -> Database:
    return Database(SecretStr(url), "msc_source")


def _name(table: Table) -> Identifier:
    return Identifier(table.schema, table.name)


def _prepare(transaction: Transaction) -> None:
    """Waits for any other load, and creates the tables."""
    transaction.run("SELECT pg_advisory_xact_lock(hashtext('msc load'))")
    if not _has_tables(transaction):
        transaction.run(sql_file("source/tables"))
    transaction.run(sql_file("source/forgotten"))


def _has_tables(transaction: Transaction) -> bool:
    return bool(transaction.value("SELECT to_regclass('msc_load.contents')"))


def _is_sample(transaction: Transaction) -> bool | None:
    """None while nothing has been loaded."""
    is_sample: bool | None = transaction.value("SELECT is_sample FROM msc_load.contents")
    return is_sample


def _load(
    transaction: Transaction,
    files: list[TableFile],
    *,
    is_sample: bool,
    replace: bool = False,
    progress: Callable[[Path, int], object] = lambda path, rows: None,
) -> list[LoadedFile]:
    _make_room_for(transaction, files[0].table)
    # Before any file is loaded, so that two files never replace each other's rows.
    replaced = {file.path: _delete_earlier(transaction, file) if replace else 0 for file in files}
    # Notes go first: they show which new encounters are a forgotten patient's.
    notes, others = ([file for file in files if (file.table.holds == "notes") == first] for first in (True, False))
    loaded = []
    for group, rows in chain(*(whole_rows(each, lambda file: _counted(file, progress)) for each in (notes, others))):
        try:
            loaded.append(_load_rows(transaction, group, rows, sum(replaced[file.path] for file in group)))
        except UniqueViolation as error:  # its detail names the key and nothing else
            remedy = REPEAT_REMEDY if group[0].table.holds == "notes" else "Remove the second copy."
            raise MscError(
                f"An id occurs twice in {group[0].path}: {error.diag.message_detail} {remedy} Nothing was loaded."
            ) from None
    if any(file.forgotten for file in loaded):  # an earlier load may hold the diagnoses of their new encounters
        for table in _created_tables(transaction):
            if table.holds == "diagnoses":
                _delete_forgotten(transaction, table)
    if shared := transaction.value(
        "SELECT note_id FROM mimiciv_note.discharge JOIN mimiciv_note.radiology USING (note_id) LIMIT 1"
    ):
        raise MscError(
            f"The note id {shared} would be in both discharge and radiology. Rename one. Nothing was loaded."
        )
    transaction.run("DELETE FROM msc_load.contents; INSERT INTO msc_load.contents VALUES (%(flag)s)", flag=is_sample)
    return loaded


def _make_room_for(transaction: Transaction, table: Table) -> None:
    """A source has one layout. The tables of another may be there only if they are empty, and then give way."""
    for other in _created_tables(transaction):
        if other.layout != table.layout and _has_rows(transaction, other):
            raise MscError(
                f"This MSC_HOME holds files in {other.layout}, and these are in {table.layout}. Their ids do not go "
                "together: set MSC_HOME to another folder for them. Nothing was loaded."
            )
        if other.layout != table.layout and other not in MIMIC:
            transaction.run(SQL("DROP TABLE {}").format(_name(other)))
    if table not in MIMIC:
        transaction.run(sql_file(f"source/{table.source}"))


def _has_rows(transaction: Transaction, table: Table) -> bool:
    return bool(transaction.value(SQL("SELECT EXISTS (SELECT FROM {})").format(_name(table))))


def _counted(file: TableFile, progress: Callable[[Path, int], object]) -> Iterator[pa.Table]:
    rows = 0
    for batch in file.read():
        yield batch
        progress(file.path, rows := rows + len(batch))


def _delete_earlier(transaction: Transaction, file: TableFile) -> int:
    """Deletes the loaded rows that the file has a new version of, and returns how many."""
    name = file.table.name_of(_REPLACED_BY[file.table.holds])
    names = {"table": _name(file.table), "id": Identifier(name)}
    transaction.run(SQL("CREATE TEMPORARY TABLE staged AS SELECT {id} FROM {table} WITH NO DATA").format(**names))
    for ids in file.read(lambda column: column.name == name):
        transaction.insert_table(_STAGED, ids)
    deletion = SQL("ANALYZE staged; DELETE FROM {table} WHERE {id} IN (TABLE staged)")
    deleted = transaction.run(deletion.format(**names))
    transaction.run("DROP TABLE staged")
    return deleted


def _load_rows(
    transaction: Transaction, files: list[TableFile], batches: Iterator[pa.Table], replaced: int
) -> LoadedFile:
    table = files[0].table
    if must_merge := _has_rows(transaction, table):
        transaction.run(SQL("CREATE TEMPORARY TABLE staged (LIKE {} INCLUDING COMPRESSION)").format(_name(table)))
    forgotten = {name: pa.array(ids) for name, ids in _forgotten(transaction, table).items() if ids}
    rows = offered = 0
    for batch in _read_ahead(_storable(files[0], each) for each in batches):
        offered += len(batch)
        for name in forgotten.keys() & batch.column_names:
            is_forgotten = pc.is_in(batch[name].cast(pa.string()), forgotten[name])
            if table.holds == "notes" and len(theirs := files[0].by_role(batch.filter(is_forgotten))):
                ids = (role_of(table, theirs, role).to_pylist() for role in ("patient_id", "encounter_id"))
                _list_as_forgotten(transaction, table.source, zip(*ids, strict=True))
            batch = batch.filter(pc.invert(is_forgotten))
        transaction.insert_table(_STAGED if must_merge else _name(table), batch)
        rows += len(batch)
    added = _merge(transaction, files[0]) if must_merge else rows
    return LoadedFile([file.path for file in files], table, rows, added, offered - rows, replaced)


def _storable(file: TableFile, rows: pa.Table) -> pa.Table:
    table = file.table
    if table.holds == "diagnoses":  # one with no encounter belongs to no note
        return rows.filter(rows[table.name_of("encounter_id")].is_valid())
    if table.holds == "notes":
        if bad := rows.filter(pc.match_substring_regex(rows[table.name_of("text")], r"\x00")):
            raise MscError(
                f"Note {bad[table.key[0]][0]} in {file.path} holds a NUL character, which PostgreSQL cannot store. "
                "Replace it with a space. Nothing was loaded."
            )
        for spelling in rows["format"].unique().to_pylist() if "format" in rows.column_names else []:
            format_named(spelling)  # an unknown one would stop every later run
    return rows


def _read_ahead(batches: Iterator[pa.Table]) -> Iterator[pa.Table]:
    """Parses the next batch while the server takes this one."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = reader.submit(next, batches, None)
            yield batch


def _merge(transaction: Transaction, file: TableFile) -> int:
    table, key = _name(file.table), file.table.key

    def columns_of(alias: str) -> Composable:
        return SQL(", ").join(Identifier(alias, each.name) for each in file.match.found if each.role != "line")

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
        in_parts = " Load all the files of a split note together." if file.match.is_split else ""
        raise MscError(
            f"The row with {named} in {file.path} differs from the one that is loaded under that id. Nothing was "
            "loaded. If it has been amended, load one export at a time with `msc load --replace`. If it is another "
            f"row, give it an id of its own.{in_parts}"
        )
    added = transaction.run(SQL("INSERT INTO {} SELECT * FROM staged").format(table))
    transaction.run("DROP TABLE staged")
    return added
