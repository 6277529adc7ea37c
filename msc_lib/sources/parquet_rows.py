"""Reads a Parquet file as columns of strings, like a CSV file, so that both go through the same checks."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from msc_lib.errors import MscError
from msc_lib.sources.layouts import Column
from msc_lib.sources.source import BATCH_BYTES

_FIRST_ROWS, _MOST_ROWS = 256, 100_000


def column_names(path: Path) -> list[str]:
    with _opened(path) as file:
        return list(file.schema_arrow.names)


def read_rows(path: Path, columns: Mapping[Column, str]) -> Iterator[tuple[int, pa.Table]]:
    """Tables of the named columns, each with the number of its first row."""
    first_row, size = 1, 0
    held: list[pa.RecordBatch] = []
    with _opened(path) as file:
        rows = _FIRST_ROWS if any(column.role == "text" for column in columns) else _MOST_ROWS
        for batch in file.iter_batches(rows, columns=list(dict.fromkeys(columns.values())), use_threads=False):
            held.append(pa.record_batch({name: _as_text(path, each, batch[name]) for each, name in columns.items()}))
            if (size := size + held[-1].nbytes) >= BATCH_BYTES:
                table, held, size = pa.Table.from_batches(held).combine_chunks(), [], 0
                yield first_row, table
                first_row += len(table)
    if held:
        yield first_row, pa.Table.from_batches(held).combine_chunks()


def _as_text(path: Path, column: Column, values: pa.Array) -> pa.Array:
    is_float, is_decimal = pa.types.is_floating(values.type), pa.types.is_decimal(values.type)
    is_number = is_float or is_decimal or pa.types.is_integer(values.type)
    if column.role == "code" and is_number and values.null_count < len(values):
        raise MscError(
            f"{path} stores its codes as numbers, so their leading zeros are gone and 0420 cannot be told from 420. "
            "Write the file again with that column as text."
        )
    if is_float:
        values = pc.if_else(pc.is_nan(values), None, values)
        if np.any(np.spacing(np.abs(values.drop_null().to_numpy())) > 1):
            raise MscError(
                f"{path} stores {column.name} as floats, which have rounded off the last digits of its long numbers. "
                "Export it again from the original, with that column as text."
            )
    try:
        # pandas stores whole numbers as floats in a column that has blanks, and Spark stores them as 123.0000000000.
        whole = values.cast(pa.int64()) if is_float else values.cast(pa.decimal128(38)) if is_decimal else values
        return whole.cast(pa.string())
    except pa.ArrowException:  # its message may quote a value
        raise MscError(
            f"{path}: {column.name} has the type {values.type}, with values that are neither UTF-8 text nor whole "
            "numbers. Write the file again with that column as text."
        ) from None


@contextmanager
def _opened(path: Path) -> Iterator["pa.parquet.ParquetFile"]:
    from pyarrow.parquet import ParquetFile

    try:
        # With a buffer, a row group is read piece by piece. One group can hold a million notes.
        with ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            yield file
    except (OSError, pa.ArrowException) as error:
        raise MscError(
            f"Cannot read {path} as Parquet ({type(error).__name__}). Check that it is whole, and that you may read it."
        ) from None
