"""Finds MIMIC's tables in PostgreSQL and streams them, over a read-only connection and from one snapshot."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO

import numpy as np
import pyarrow as pa
from psycopg2.sql import SQL, Composable, Identifier, Literal
from pydantic_settings import BaseSettings, SettingsConfigDict

from msc_lib.connections import Connections
from msc_lib.errors import MscError
from msc_lib.postgres.database import Transaction, source_database, sql_file
from msc_lib.sources.source import BATCH_BYTES, DIAGNOSES, MIMIC4_CATEGORIES, NOTES, in_batches
from msc_lib.text.batch import MAX_NOTE_CHARACTERS
from msc_lib.text.patients import sample_rank

NOTES_TO_ANNOTATE = pa.schema(
    [
        ("note_id", pa.string()),
        ("mimic", pa.int8()),
        ("subject_id", pa.int64()),
        ("hadm_id", pa.int64()),
        ("category", pa.string()),
        ("note_date", pa.date32()),
        ("note_time", pa.timestamp("us")),
        ("text_hash", pa.string()),
        ("text", pa.string()),
    ]
)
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
        elsewhere = ", ".join(".".join(place) for place in sorted(self.columns))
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
                    f"No note has the category {', '.join(map(repr, sorted(unknown)))}. "
                    f"The source has: {', '.join(known) or 'no notes'}."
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

    def copy_inventory(self, file: IO[bytes], *, hashed: bool) -> None:
        """Writes a COPY row for every note, selected or not, in the columns of `sql/results/inventory.sql`."""
        for table in self.tables.notes():
            query = sql_file("extract/inventory").format(
                fingerprint=_fingerprint(table, hashed=hashed),
                table_name=Literal(table.name),
                selected=self.selected,
                notes=table.query,
            )
            self.transaction.copy(query, file)

    def notes_by_id(self, table_name: str, note_ids: Sequence[str]) -> Iterator[pa.RecordBatch]:
        """One query for them all: MIMIC as usually loaded has no index on the id, and each query scans the table."""
        for table in self.tables.notes():
            if table.name == table_name:
                # An untyped array literal takes the type of the key column, so an index on it can serve.
                keys = (
                    "{" + ",".join('"' + key.replace("\\", "\\\\").replace('"', '\\"') + '"' for key in note_ids) + "}"
                )
                query = SQL(
                    "SELECT {}, {} FROM ({}) notes "
                    "WHERE key = ANY({}) AND text IS NOT NULL AND subject_id IS NOT NULL AND NOT is_error"
                ).format(_fingerprint(table), _BOUNDED_TEXT, table.query, Literal(keys))
                yield from self._stream(query, NOTES_TO_ANNOTATE)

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
                if batch.nbytes <= 2 * BATCH_BYTES or "text" not in schema.names:
                    yield batch
                else:
                    yield from in_batches(batch)


def _fingerprint(table: SourceTable, *, hashed: bool = True) -> Composable:
    return sql_file("extract/fingerprint").format(mimic=Literal(table.mimic), hashed=Literal(hashed))
