"""Brings together the rows of a stream that belong together, through a temporary file and in flat memory."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from msc_lib.text.ragged import bounds_of

_PART_BYTES = 32 << 20
_ROW_BYTES = 100  # about what a row holds beside its text


def regrouped(rows: Iterable[pa.Table], rank_of: Callable[[pa.Table], NDArray[np.uint64]]) -> Iterator[pa.Table]:
    """Parts that each hold every row of their ranks, which must be hashes. A later part has higher ranks."""
    parts = _gathered(rows)
    if (first := next(parts, None)) is None:
        return
    if _size(first) < _PART_BYTES:  # it is the only one
        yield first
        return
    schema = first.schema
    buckets: list[list[tuple[int, int]]] = [[] for _ in range(256)]  # where each one's pieces lie in the file
    with tempfile.TemporaryFile() as file:  # it has no name, so a killed task leaves no copy of the notes behind
        for part in chain([first], parts):
            bucket_of = (rank_of(part) >> np.uint64(56)).astype(np.uint8)
            [by_bucket] = part.take(np.argsort(bucket_of, kind="stable")).to_batches()
            for bucket, (start, end) in zip(buckets, pairwise(bounds_of(np.bincount(bucket_of))), strict=False):
                if start < end:
                    bucket.append((file.tell(), file.write(by_bucket[start:end].serialize())))
        file.flush()

        def read(bucket: list[tuple[int, int]]) -> pa.Table:
            pieces = (pa.py_buffer(os.pread(file.fileno(), size, start)) for start, size in bucket)
            return pa.Table.from_batches([pa.ipc.read_record_batch(piece, schema) for piece in pieces], schema)

        yield from _gathered(map(read, buckets))


def _size(rows: pa.Table) -> int:
    return int(pc.sum(pc.binary_length(rows["text"]), min_count=0).as_py()) + _ROW_BYTES * len(rows)


def _gathered(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    held: list[pa.Table] = []
    size = 0
    for table in filter(len, tables):
        held.append(table)
        if (size := size + _size(table)) >= _PART_BYTES:
            part, held, size = pa.concat_tables(held).combine_chunks(), [], 0
            yield part
    if held:
        yield pa.concat_tables(held).combine_chunks()
