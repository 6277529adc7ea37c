"""Finds MIMIC's tables in PostgreSQL and streams them, over a read-only connection and from one snapshot."""

import difflib
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.csv
from psycopg2.sql import SQL, Composable, Identifier, Literal
from pydantic_settings import BaseSettings, SettingsConfigDict

from msc_lib.connections import Connections
from msc_lib.errors import MscError
from msc_lib.postgres.database import Transaction, source_database, sql_file
from msc_lib.sources.source import (
    BATCH_BYTES,
    DIAGNOSES,
    MIMIC4_CATEGORIES,
    NOTES,
    in_batches,
    skip_reasons,
    with_text_ids,
)
from msc_lib.text.batch import MAX_NOTE_CHARACTERS
from msc_lib.text.patients import sample_rank

NOTES_TO_ANNOTATE = pa.schema(
    [*NOTES, ("note_date", pa.date32()), ("note_time", pa.timestamp("us")), ("text_hash", pa.string())]
)
_INVENTORY = pa.schema(
    dict.fromkeys(("note_id", "mimic", "subject_id", "hadm_id", "category", "note_date", "note_time"), pa.string())
    | dict.fromkeys(("text_hash", "source_table", "selected", "bytes"), pa.string())
    | {"is_error": pa.bool_(), "text": pa.string()}
)
_TEXT_HASH = SQL("encode(substr(sha256(convert_to(text, 'UTF8')), 1, 16), 'hex')")
_MOST_LISTED = 20
_MOST_ROWS = 5000
# One character past the limit is enough to refuse a note, and keeps a huge one out of memory.
_BOUNDED_TEXT = SQL("CASE WHEN octet_length(text) > {0} THEN substr(text, 1, {0} + 1) ELSE text END").format(
    Literal(MAX_NOTE_CHARACTERS)
)


class SourceSchemas(BaseSettings):
    """Where the site keeps MIMIC, from `MSC_MIMIC3_SCHEMA` and the like. An empty name leaves that part out."""

    model_config = SettingsConfigDict(env_prefix="MSC_", frozen=True)

    mimic3_schema: str = "mimiciii"
    mimic4_note_schema: str = "mimiciv_note"
    mimic4_hosp_schema: str = "mimiciv_hosp"


@dataclass(frozen=True)
class SourceTable:
    name: str
    mimic: int
    query: Composable  # selects its rows under the common names


class SourceTables:
    def __init__(self, transaction: Transaction, schemas: SourceSchemas) -> None:
        self.schemas = schemas
        self.columns: dict[tuple[str, str], dict[str, bool]] = {}
        for row in transaction.rows(sql_file("extract/columns")):
            self.columns.setdefault((row.schema, row.name), {})[row.column_name] = row.is_text
        self._refuse_missing_schemas()

    def notes(self) -> list[SourceTable]:
        tables = []
        if (place := (self.schemas.mimic3_schema, "noteevents")) in self.columns:
            tables.append(SourceTable("noteevents", 3, sql_file("extract/noteevents").format(table=Identifier(*place))))
        for name, category in MIMIC4_CATEGORIES.items():
            if (place := (self.schemas.mimic4_note_schema, name)) in self.columns:
                query = sql_file("extract/mimic4_notes").format(table=Identifier(*place), category=Literal(category))
                tables.append(SourceTable(name, 4, query))
        if not tables:
            raise self._not_found(
                f"The source has no table of notes: neither noteevents in the schema {self.schemas.mimic3_schema!r} "
                f"nor discharge or radiology in {self.schemas.mimic4_note_schema!r}."
            )
        return tables

    def diagnoses(self) -> list[SourceTable]:
        tables = []
        for mimic, schema, code, version in (
            (3, self.schemas.mimic3_schema, "icd9_code", SQL("9")),
            (4, self.schemas.mimic4_hosp_schema, "icd_code", SQL("icd_version::int")),
        ):
            if (columns := self.columns.get((schema, "diagnoses_icd"))) is None:
                continue
            if columns.get(code) is False:
                raise MscError(
                    f"{schema}.diagnoses_icd.{code} is stored as a number, so its leading zeros are gone and 0420 "
                    "cannot be told from 420. Load the table again with that column as text."
                )
            query = SQL("SELECT {}, hadm_id::bigint, {}::text, {} FROM {} WHERE hadm_id IS NOT NULL").format(
                Literal(mimic), Identifier(code), version, Identifier(schema, "diagnoses_icd")
            )
            tables.append(SourceTable("diagnoses_icd", mimic, query))
        return tables

    def _refuse_missing_schemas(self) -> None:
        """A misspelled schema must not pass for a site that lacks that MIMIC."""
        present = {schema for schema, _ in self.columns}
        for setting, field in SourceSchemas.model_fields.items():
            if (schema := getattr(self.schemas, setting)) not in ("", field.default, *present):
                raise self._not_found(f"MSC_{setting.upper()} is {schema!r}, which holds none of MIMIC's tables.")

    def _not_found(self, problem: str) -> MscError:
        elsewhere = _listed([".".join(place) for place in self.columns])
        if not elsewhere:
            return MscError(
                f"{problem} Point msc_source at a MIMIC database, or fill the embedded one with `msc load`."
            )
        return MscError(
            f"{problem} It has {elsewhere}. "
            "Set MSC_MIMIC3_SCHEMA, MSC_MIMIC4_NOTE_SCHEMA and MSC_MIMIC4_HOSP_SCHEMA to match."
        )


@contextmanager
def open_source(connections: Connections, schemas: SourceSchemas) -> Iterator["DatabaseSource"]:
    with source_database(connections).transaction() as transaction:
        # A cursor is otherwise planned for its first rows, and we read them all.
        transaction.run("SET LOCAL cursor_tuple_fraction = 1; SET LOCAL datestyle = ISO; SET LOCAL jit = off")
        yield DatabaseSource(transaction, SourceTables(transaction, schemas))


class DatabaseSource:
    """Values go into these queries as quoted literals, since a `%` in a schema's name would upset placeholders."""

    def __init__(self, transaction: Transaction, tables: SourceTables) -> None:
        self.transaction = transaction
        self.tables = tables
        self.selected: Composable = SQL("true")

    def select(self, categories: Sequence[str], patients: int | None) -> None:
        """Narrows `notes` to these categories, and then to a stable random sample of that many patients."""
        if categories:
            known = self._distinct(SQL("category"))
            wanted = {category.strip().casefold() for category in categories}
            if unknown := wanted - {category.casefold() for category in known}:
                raise MscError(
                    f"No note has the category {_listed(list(map(repr, unknown)))}. "
                    f"The source has: {_listed(known, like=min(unknown)) or 'no notes'}."
                )
            matching = [category for category in known if category.casefold() in wanted]
            self.selected = SQL("category = ANY({})").format(Literal(matching))
        if patients:
            subject_ids = np.array(self._distinct(SQL("subject_id")), np.int64)
            sample = subject_ids[np.argsort(sample_rank(subject_ids))[:patients]]
            self.selected += SQL(" AND subject_id = ANY({}::bigint[])").format(Literal(sample.tolist()))

    def notes(self) -> Iterator[pa.RecordBatch]:
        for table in self.tables.notes():
            query = SQL("SELECT note_id, {}, subject_id, hadm_id, category, is_error, {} FROM ({}) notes WHERE {}")
            yield from self._stream(
                query.format(Literal(table.mimic), _BOUNDED_TEXT, table.query, self.selected), NOTES
            )

    def diagnoses(self) -> Iterator[pa.RecordBatch]:
        for table in self.tables.diagnoses():
            yield from self._stream(table.query, DIAGNOSES)

    def inventory(self, sample: int | None = None) -> Iterator[pa.RecordBatch]:
        """Every note, selected or not, with its `skip_reason` in place of its text. The other columns are strings.

        With `sample`, only that many notes of each table: those whose ids have the lowest SHA-256.
        """
        for table in self.tables.notes():
            notes = table.query
            if sample:
                notes = SQL("SELECT * FROM ({}) notes ORDER BY sha256(convert_to(note_id, 'UTF8')) LIMIT {}").format(
                    notes, Literal(sample)
                )
            query = sql_file("extract/inventory").format(
                mimic=Literal(table.mimic),
                text_hash=_TEXT_HASH,
                table_name=Literal(table.name),
                selected=self.selected,
                notes=notes,
            )
            for batch in self._copy(query, _INVENTORY):
                yield with_text_ids(
                    batch.drop_columns(["is_error", "text"]).append_column("skip_reason", skip_reasons(batch))
                )

    def notes_by_id(self, table_name: str, note_ids: Sequence[str]) -> Iterator[pa.RecordBatch]:
        """Those of the notes that can be used. One query reads them all, since MIMIC often has no index on the id."""
        # An untyped array literal takes the type of the key column, so an index on it can serve.
        keys = "{" + ",".join('"' + key.replace("\\", "\\\\").replace('"', '\\"') + '"' for key in note_ids) + "}"
        for table in self.tables.notes():
            if table.name == table_name:
                query = SQL(
                    "SELECT note_id, {}, subject_id, hadm_id, category, is_error, {}, note_date, note_time, {} "
                    "FROM ({}) notes WHERE key = ANY({})"
                ).format(Literal(table.mimic), _BOUNDED_TEXT, _TEXT_HASH, table.query, Literal(keys))
                for batch in self._stream(query, NOTES_TO_ANNOTATE):
                    yield batch.filter(skip_reasons(batch).is_null())

    def _copy(self, query: Composable, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        """Reads many short rows through COPY in CSV, which makes no Python object for a value."""
        with tempfile.TemporaryFile() as rows:
            self.transaction.copy(query, rows)
            if rows.tell():
                rows.seek(0)
                yield from pyarrow.csv.open_csv(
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

    def _distinct(self, column: Composable) -> list[str]:
        query = SQL("SELECT DISTINCT {0} FROM ({1}) notes WHERE {0} IS NOT NULL AND {2}")
        queries = (query.format(column, table.query, self.selected) for table in self.tables.notes())
        return sorted({row[0] for each in queries for row in self.transaction.rows(each)})

    def _stream(self, query: Composable, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        """Guesses from the last rows how many to fetch. MIMIC is sorted by category, so a guess can be far too high."""
        with self.transaction.connection.cursor(name="msc_stream") as cursor:
            cursor.execute(query)
            count = 16
            while rows := cursor.fetchmany(count):
                batch = pa.record_batch([list(column) for column in zip(*rows, strict=True)], schema=schema)
                count = max(1, min(4 * count, len(rows) * BATCH_BYTES // batch.nbytes, _MOST_ROWS))
                batch = with_text_ids(batch)
                if batch.nbytes <= 2 * BATCH_BYTES or "text" not in schema.names:
                    yield batch
                else:
                    yield from in_batches(batch)


def _listed(names: Collection[str], like: str = "") -> str:
    """For an error. Of many names, only those that are most like the one that was typed."""
    shown = difflib.get_close_matches(like, names, _MOST_LISTED, cutoff=0)
    more = f" and {len(names) - len(shown):,} more" if len(names) > len(shown) else ""
    return ", ".join(name[:100] for name in sorted(shown)) + more
