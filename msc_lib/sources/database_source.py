"""Streams a source's tables from PostgreSQL, over a read-only connection and from one snapshot."""

import json
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from hashlib import sha256
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
from psycopg2.sql import SQL, Composable, Identifier, Literal

from msc_lib.connections import Connections
from msc_lib.errors import MscError
from msc_lib.postgres.database import Transaction, source_database
from msc_lib.sources.contract import as_diagnoses, as_notes
from msc_lib.sources.database_tables import SourceSchemas, SourceTable, SourceTables, listed
from msc_lib.sources.layouts import ID_WITH_ZEROS, Column
from msc_lib.sources.markup import format_named
from msc_lib.sources.source import BATCH_BYTES, NOTES, Patient, in_batches, skip_reasons
from msc_lib.sources.split_notes import join_lines
from msc_lib.text.batch import MAX_NOTE_CHARACTERS
from msc_lib.text.patients import id_numbers, sample_rank

NOTES_TO_ANNOTATE = pa.schema(
    [*NOTES, ("note_date", pa.date32()), ("note_time", pa.timestamp("us")), ("text_hash", pa.string())]
)
_INVENTORY = pa.schema(
    [
        *(field for field in NOTES_TO_ANNOTATE if field.name != "converted"),
        ("selected", pa.bool_()),
        ("bytes", pa.int64()),
    ]
)
_TYPE_OF = {field.name: field.type for field in _INVENTORY} | {"line": pa.int64()}
_NOTE_ROLES = (
    "note_id",
    "patient_id",
    "encounter_id",
    "category",
    "date",
    "time",
    "line",
    "format",
    "is_error",
    "text",
)
_DIAGNOSIS_ROLES = ("patient_id", "encounter_id", "code", "code_system")
_SQL_OF_KIND = {
    "id": rf"nullif(regexp_replace(btrim({{}}::text), '{ID_WITH_ZEROS}', '\1'), '')",
    "label": "nullif(btrim({}::text), '')",
    "number": "{}::bigint::text",
    "icd_version": "{}::int::text",
    "time": "{}::timestamp",
    "flag": "lower(btrim({}::text)) IN ('1', '1.0', 't', 'true')",
}
_MOST_ROWS = 5000

# What is selected of a table's rows. Where notes are split, `join_lines` then merges the rows of each.
_IDS = {name: SQL(name) for name in ("note_id", "patient_id", "encounter_id", "category", "format", "is_error")}
_WITH_TEXT = _IDS | {
    # One character past the limit is enough to refuse a note, and keeps a huge one out of memory.
    "text": SQL("CASE WHEN octet_length(text) > {0} THEN substr(text, 1, {0} + 1) ELSE text END").format(
        Literal(MAX_NOTE_CHARACTERS)
    )
}
_STAMPS = {
    "note_date": SQL('coalesce("date"::date, "time"::date)'),
    "note_time": SQL('"time"::timestamp'),
    "text_hash": SQL(
        """encode(substr(sha256(convert_to(CASE WHEN format IS NULL THEN text ELSE format || text END, 'UTF8')),
                         1, 16), 'hex')"""
    ),
}
# Only what shows whether a note is blank: one visible ASCII character, if it has any. The search in the first 16
# characters spares most notes from being decoded whole.
_GLIMPSE = SQL(
    "coalesce(substring(substr(text, 1, 16) FROM '[!-~]'), substring(text FROM '[!-~]'), left(text, 100000))"
)


@contextmanager
def open_source(
    connections: Connections, schemas: SourceSchemas, forgotten: Sequence[Patient] = ()
) -> Iterator["DatabaseSource"]:
    with source_database(connections).transaction() as transaction:
        # A cursor is otherwise planned for its first rows, and we read them all.
        transaction.run("SET LOCAL cursor_tuple_fraction = 1; SET LOCAL datestyle = ISO; SET LOCAL jit = off")
        yield DatabaseSource(transaction, SourceTables(transaction, schemas), forgotten)


class DatabaseSource:
    """Values go into these queries as quoted literals, since a `%` in a schema's name would upset placeholders."""

    def __init__(self, transaction: Transaction, tables: SourceTables, forgotten: Sequence[Patient] = ()) -> None:
        self.transaction = transaction
        self.tables = tables
        self.forgotten = forgotten  # every reading leaves out their rows
        self.selected: Composable | None = None
        self._queries: dict[str, Composable] = {}

    def select(self, categories: Sequence[str], patients: int | None) -> None:
        """Narrows `notes` to these categories, and then to a stable random sample of that many patients."""
        if categories:
            known = self._distinct("category")
            wanted = {category.strip().casefold() for category in categories}
            if unknown := wanted - {category.casefold() for category in known}:
                raise MscError(
                    f"No note has the category {listed(map(repr, unknown))}. "
                    f"The source has: {listed(known, like=min(unknown)) or 'no note with a category'}."
                )
            matching = [category for category in known if category.casefold() in wanted]
            self.selected = SQL("category = ANY({})").format(Literal(matching))
        if patients:
            ids = pa.array(self._distinct("patient_id"), pa.string())
            sample = ids.take(np.argsort(sample_rank(id_numbers(ids)))[:patients]).to_pylist()
            self.selected = SQL("{} AND patient_id = ANY({})").format(self._is_selected, _array(sample))

    def notes(self) -> Iterator[pa.RecordBatch]:
        for each in self.tables.holding("notes"):
            where = self._is_selected
            if self.selected and each.match.is_split:  # its category may stand on a note's first row only
                where = SQL("key IN (SELECT key FROM ({}) lines WHERE {})").format(self._query(each), where)
            for rows in self._whole_notes(each, _WITH_TEXT, where):
                yield from as_notes(each.table, rows)

    def diagnoses(self) -> Iterator[pa.RecordBatch]:
        columns = {name: SQL(name) for name in ("encounter_id", "code", "code_system")}
        for each in self.tables.holding("diagnoses"):
            query = _select(columns, self._query(each), SQL("encounter_id IS NOT NULL"))
            yield from (as_diagnoses(each.table, rows) for rows in self._copy(query, _schema(columns)))

    def inventory(self, sample: int | None = None) -> Iterator[pa.RecordBatch]:
        """Every note, selected or not, with its `source_table`, and its `skip_reason` in place of its text.

        With `sample`, only that many notes of each table: those whose ids have the lowest SHA-256.
        """
        columns = _IDS | _STAMPS | {"bytes": SQL("octet_length(text)"), "text": _GLIMPSE}
        # Null in place of false: a split note takes its first value that is not null, so any one row selects it.
        selected = SQL("nullif({}, false)").format(self._is_selected)
        for each in self.tables.holding("notes"):
            where: Composable = SQL("true")
            if sample:
                where = SQL("key = ANY({})").format(_array(self._lowest_hashes(each, sample)))
            for rows in self._whole_notes(each, {**columns, "selected": selected}, where):
                for spelling in rows["format"].unique().to_pylist():
                    format_named(spelling)  # so that an unknown one stops the plan, and not a shard
                rows = rows.set_column(rows.column_names.index("selected"), "selected", rows["selected"].is_valid())
                for batch in as_notes(each.table, rows, _INVENTORY):
                    yield (
                        batch.drop_columns(["is_error", "text"])
                        .append_column("source_table", pa.repeat(each.table.name, len(batch)))
                        .append_column("skip_reason", skip_reasons(batch))
                    )

    def notes_by_id(self, table_name: str, note_ids: Sequence[str]) -> Iterator[pa.RecordBatch]:
        """Those of the notes that the inventory would not skip. One query reads them, as the id may have no index.

        Markup may give an empty text, or a null one if it cannot be read.
        """
        for each in self.tables.holding("notes"):
            if each.table.name == table_name:
                where = SQL("key = ANY({})").format(_array(note_ids))
                for rows in self._whole_notes(each, _WITH_TEXT | _STAMPS, where):
                    usable = rows.filter(skip_reasons(rows).is_null())
                    yield from as_notes(each.table, usable, NOTES_TO_ANNOTATE)

    def names(self) -> set[str]:
        """The values of the contract's `source` column."""
        return {each.table.source for each in self.tables.holding("notes")}

    def ids_of(self, patient_ids: Sequence[str], holds: str = "notes") -> list[Any]:
        """The `source`, `note_id` (null for a diagnosis) and `encounter_id` of these patients, forgotten or not."""
        found = []
        for each in self.tables.holding(holds):
            rows, theirs = (
                self._by_role(each, Identifier(*each.place)),
                SQL("patient_id = ANY({})").format(_array(patient_ids)),
            )
            if each.match.is_split:  # the ids may stand on a note's first row only
                theirs = SQL("key IN (SELECT key FROM ({}) lines WHERE {})").format(rows, theirs)
            query = SQL(
                "SELECT DISTINCT {}::text AS source, {} AS note_id, encounter_id FROM ({}) source_rows WHERE {}"
            )
            note_id = SQL("note_id" if holds == "notes" else "NULL")
            found += self.transaction.rows(query.format(Literal(each.table.source), note_id, rows, theirs))
        return found

    def some_rows(self, each: SourceTable, most: int) -> Iterator[pa.Table]:
        """For `msc check`, under the names of their roles: from all over a large table, or the first of a view."""
        rows: Composable = Identifier(*each.place)
        if each.estimated_rows > most:
            share = Literal(100 * most / each.estimated_rows)
            rows = SQL("{} TABLESAMPLE SYSTEM ({}) REPEATABLE (0)").format(rows, share)
        granted = SQL(", ").join(map(Identifier, set(each.match.roles.values())))  # the role may read no others
        rows = SQL("(SELECT {} FROM {} LIMIT {}) sampled").format(granted, rows, Literal(most))
        columns = {name: SQL(name) for name in _DIAGNOSIS_ROLES}
        if each.table.holds == "notes":
            columns = {**_IDS, "line": SQL("line"), "note_date": _STAMPS["note_date"], "text": SQL("left(text, 2000)")}
        return self._copy(_select(columns, self._by_role(each, rows), SQL("true")), _schema(columns))

    @property
    def _is_selected(self) -> Composable:
        return self.selected or SQL("true")

    def _query(self, each: SourceTable) -> Composable:
        """A table's rows under the names of their roles. Every reading of the source starts from this."""
        if str(each) not in self._queries:
            self._queries[str(each)] = self._without_forgotten(each, self._by_role(each, Identifier(*each.place)))
        return self._queries[str(each)]

    def _without_forgotten(self, each: SourceTable, rows: Composable) -> Composable:
        if not (patients := [patient for patient in self.forgotten if patient.source == each.table.source]):
            return rows
        patient_ids = [patient.patient_id for patient in patients]
        hidden = {"patient_id": patient_ids}
        if each.table.holds == "diagnoses" or each.match.is_split:
            # The patient may have had another visit since, so their notes and encounters are looked up anew.
            notes = [note for note in self.ids_of(patient_ids) if note.source == each.table.source]
            if each.table.holds == "diagnoses":
                earlier = [encounter_id for patient in patients for encounter_id in patient.encounter_ids]
                hidden["encounter_id"] = earlier + [note.encounter_id for note in notes if note.encounter_id]
            else:
                hidden["note_id"] = [note.note_id for note in notes if note.note_id]
        kept = (SQL("({} = ANY({})) IS NOT TRUE").format(SQL(role), _array(ids)) for role, ids in hidden.items())
        return _select({"all": SQL("*")}, rows, SQL(" AND ").join(kept))

    def _by_role(self, each: SourceTable, rows: Composable) -> Composable:
        roles = _NOTE_ROLES if each.table.holds == "notes" else _DIAGNOSIS_ROLES
        values: dict[str, Composable] = {
            role: SQL("{}::text").format(Literal(each.table.constants.get(role))) for role in roles
        }
        values |= {column.role: _value(column, name, each) for column, name in each.match.found.items() if column.role}
        for role, by_concept in self._concepts(each, rows, values.get("concept")).items():
            # Unlike a join to millions of concepts, this costs the same whatever the indexes and statistics.
            looked_up = SQL("coalesce({}::jsonb ->> {}, {})")
            values[role] = looked_up.format(Literal(json.dumps(by_concept)), values["concept"], values[role])
        if each.table.holds == "notes":
            values["key"] = Identifier(each.match.roles["note_id"])  # in its own type, so that an index can serve
            values["is_error"] = SQL("coalesce(({})::boolean, false)").format(values["is_error"])
        named = (SQL("{} AS {}").format(value, Identifier(role)) for role, value in values.items())
        return SQL("SELECT {} FROM {}").format(SQL(", ").join(named), rows)

    def _concepts(self, each: SourceTable, rows: Composable, concept: Composable | None) -> dict[str, dict[str, str]]:
        """For each role that OMOP's vocabulary fills in, its value by concept id. The id 0 stands for no concept."""
        if concept is None or not (vocabularies := self.tables.holding("concepts")):
            return {}
        names = vocabularies[0].match.roles
        ids = SQL("SELECT DISTINCT {} FROM {}").format(concept, rows)
        ids_in_use = [value for (value,) in self.transaction.rows(ids) if value not in (None, "0")]
        query = SQL("SELECT {0}::text, {1} FROM {2} WHERE {0} = ANY({3})").format(
            Identifier(names["concept"]),
            SQL(", ").join(
                SQL("btrim({0}) AS {0}").format(Identifier(names[n])) for n in each.table.from_concept.values()
            ),
            Identifier(*vocabularies[0].place),
            _array(ids_in_use),
        )
        found = self.transaction.rows(query)
        return {role: {row[0]: row[n] for row in found} for n, role in enumerate(each.table.from_concept, 1)}

    def _lowest_hashes(self, each: SourceTable, count: int) -> list[str]:
        query = SQL(
            """SELECT note_id FROM (SELECT {} note_id FROM ({}) notes WHERE note_id IS NOT NULL) ids
               ORDER BY sha256(convert_to(note_id, 'UTF8')) LIMIT {}"""
        ).format(SQL("DISTINCT" if each.match.is_split else ""), self._query(each), Literal(count))
        return [note_id for (note_id,) in self.transaction.rows(query)]

    def _whole_notes(
        self, each: SourceTable, wanted: Mapping[str, Composable], where: Composable
    ) -> Iterator[pa.Table]:
        columns = {**wanted, "line": SQL("line")} if each.match.is_split else wanted
        read = self._copy if wanted["text"] is _GLIMPSE else self._stream
        rows = read(_select(columns, self._query(each), where), _schema(columns))
        return map(_with_one_hash, join_lines(rows, each)) if each.match.is_split else rows

    def _distinct(self, role: str) -> list[str]:
        query = SQL("SELECT DISTINCT {0} FROM ({1}) notes WHERE {0} IS NOT NULL AND {2}")
        queries = (
            query.format(SQL(role), self._query(each), self._is_selected) for each in self.tables.holding("notes")
        )
        return sorted({row[0] for each in queries for row in self.transaction.rows(each)})

    def _copy(self, query: Composable, schema: pa.Schema) -> Iterator[pa.Table]:
        """Reads many short rows through COPY in CSV, which makes no Python object for a value."""
        with tempfile.TemporaryFile() as rows:
            self.transaction.copy(SQL("COPY ({}) TO STDOUT (FORMAT csv)").format(query), rows)
            if rows.tell():
                rows.seek(0)
                batches = pyarrow.csv.open_csv(
                    rows,
                    pyarrow.csv.ReadOptions(use_threads=False, block_size=BATCH_BYTES, column_names=schema.names),
                    pyarrow.csv.ParseOptions(newlines_in_values=True),
                    pyarrow.csv.ConvertOptions(
                        column_types=schema,
                        true_values=["t"],
                        false_values=["f"],
                        null_values=[""],
                        strings_can_be_null=True,
                        quoted_strings_can_be_null=False,
                    ),
                )
                yield from map(pa.table, batches)

    def _stream(self, query: Composable, schema: pa.Schema) -> Iterator[pa.Table]:
        """Guesses from the last rows how many to fetch. In a table sorted by category, a guess can be far too high."""
        with self.transaction.connection.cursor(name="msc_stream") as cursor:
            cursor.execute(query)
            count = 16
            while rows := cursor.fetchmany(count):
                table = pa.table([list(column) for column in zip(*rows, strict=True)], schema=schema)
                count = max(1, min(4 * count, len(rows) * BATCH_BYTES // table.nbytes, _MOST_ROWS))
                yield from [table] if table.nbytes <= 2 * BATCH_BYTES else in_batches(table)


def _value(column: Column, name: str, each: SourceTable) -> Composable:
    value: Composable = Identifier(name)
    if name in each.text_columns and column.kind in ("number", "icd_version", "time"):
        value = SQL("nullif(btrim({}), '')").format(value)
        if column.kind != "time":
            value = SQL("{}::numeric").format(value)  # unlike bigint, it reads pandas' 1.0
    if column.role == "line":
        return SQL("{}::bigint").format(value)
    # A note's id is looked up again later, so it stays exactly as it is stored.
    return SQL("{}::text" if column.role == "note_id" else _SQL_OF_KIND.get(column.kind, "{}::text")).format(value)


def _select(columns: Mapping[str, Composable], rows: Composable, where: Composable) -> Composable:
    return SQL("SELECT {} FROM ({}) source_rows WHERE {}").format(SQL(", ").join(columns.values()), rows, where)


def _schema(names: Iterable[str]) -> pa.Schema:
    return pa.schema((name, _TYPE_OF.get(name, pa.string())) for name in names)


def _array(values: Sequence[str]) -> Composable:
    """An untyped literal, which takes the type of the column that it is compared with."""
    return Literal("{" + ",".join('"' + each.replace("\\", "\\\\").replace('"', '\\"') + '"' for each in values) + "}")


def _with_one_hash(notes: pa.Table) -> pa.Table:
    """A split note's hash is the hash of its rows' hashes, so that the inventory needs no text."""
    if "text_hash" not in notes.column_names:
        return notes
    hashes = [sha256(joined).hexdigest()[:32] for joined in notes["text_hash"].cast(pa.binary()).to_pylist()]
    return notes.set_column(notes.column_names.index("text_hash"), "text_hash", pa.array(hashes, pa.string()))
