"""Joins the numbered rows over which a source has split its notes, in whatever order the rows come."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from msc_lib.errors import MscError
from msc_lib.sources.regrouping import regrouped
from msc_lib.sources.source import in_batches
from msc_lib.text.patients import id_numbers, sample_rank


def join_lines(rows: Iterable[pa.Table], place: object) -> Iterator[pa.Table]:
    """A row for each note, without `line`. `text` and `text_hash` are joined, and `bytes` is added up.

    Any other column takes its first value, since an export may fill it in on the first line only.
    """

    def named(part: pa.Table) -> pa.Table:
        if part["note_id"].null_count:
            raise MscError(f"A row of {place} has no note id, so its note is unknown. Fill it in, or leave it out.")
        return part

    for part in regrouped(map(named, rows), lambda part: sample_rank(id_numbers(part["note_id"]))):
        yield from in_batches(_joined(part, place))


def _joined(rows: pa.Table, place: object) -> pa.Table:
    note = rows["note_id"].combine_chunks().dictionary_encode().indices.to_numpy()
    line = rows["line"].cast(pa.float64()).to_numpy()  # a missing number is NaN
    order = np.lexsort((line, note))
    rows, note, line = rows.take(order), note[order], line[order]
    if len(unclear := np.flatnonzero((note[1:] == note[:-1]) & ~(line[1:] > line[:-1]))):
        note_id, number = (rows[name][unclear[0] + 1].as_py() for name in ("note_id", "line"))
        fault = "several rows, and one has no line number" if number is None else f"line {number} twice"
        raise MscError(
            f"The note {note_id} in {place} has {fault}. Remove the second copy, or number each note's rows in order."
        )
    bounds = np.searchsorted(note, np.arange(note[-1] + 2)).astype(np.int32)
    notes = {name: _merged(name, rows[name].combine_chunks(), bounds) for name in rows.column_names if name != "line"}
    if (row := pc.index(pc.equal(rows["patient_id"], notes["patient_id"].take(note)), False).as_py()) >= 0:
        raise MscError(
            f"The rows of the note {rows['note_id'][row]} in {place} belong to different patients. "
            "Give each note an id of its own."
        )
    return pa.table(notes)


def _merged(name: str, values: pa.Array, bounds: NDArray[np.int32]) -> pa.Array:
    if name in ("text", "text_hash"):
        return pc.binary_join(pa.ListArray.from_arrays(bounds, values.fill_null("")), "")
    if name == "bytes":
        return pa.array(np.add.reduceat(values.fill_null(0).to_numpy(), bounds[:-1]))
    rows = np.where(values.is_valid().to_numpy(zero_copy_only=False), np.arange(len(values)), len(values))
    first = np.minimum.reduceat(rows, bounds[:-1])
    return values.take(pa.array(first, mask=first == len(values)))
