"""Turns rows whose columns bear the names of their roles, from a file or a database, into the contract's batches."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from msc_lib.sources.code_systems import icd_versions
from msc_lib.sources.layouts import Table
from msc_lib.sources.markup import plain_texts
from msc_lib.sources.source import DIAGNOSES, NOTES


def role_of(table: Table, rows: pa.Table | pa.RecordBatch, role: str) -> pa.Array:
    """As text. Where no column plays the role, the layout's constant for it, or nulls."""
    if role not in rows.schema.names:
        return pa.repeat(pa.scalar(table.constants.get(role), pa.string()), len(rows))
    values = rows[role].cast(pa.string())
    if isinstance(values, pa.Array):
        return values
    return values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()


def as_notes(table: Table, rows: pa.Table, schema: pa.Schema = NOTES) -> Iterator[pa.RecordBatch]:
    """Whole notes. Any other column of `schema` must be in `rows`."""
    columns = {name: rows[name] for name in rows.column_names}
    columns |= {name: role_of(table, rows, name) for name in ("note_id", "patient_id", "encounter_id", "category")}
    columns["source"] = pa.repeat(table.source, len(rows))
    columns["category"] = pc.utf8_trim_whitespace(columns["category"]).fill_null("")
    columns["is_error"] = columns.get("is_error", pa.nulls(len(rows))).cast(pa.bool_()).fill_null(False)
    if "converted" in schema.names:
        columns["text"], columns["converted"] = plain_texts(
            *(role_of(table, rows, each) for each in ("text", "format"))
        )
    yield from pa.table({name: columns[name] for name in schema.names}).cast(schema).to_batches()


def as_diagnoses(table: Table, rows: pa.Table) -> pa.RecordBatch:
    encounters, codes, systems = (role_of(table, rows, role) for role in ("encounter_id", "code", "code_system"))
    source = pa.repeat(table.source, len(rows))
    return pa.record_batch([source, encounters, codes, icd_versions(codes, systems)], schema=DIAGNOSES)
