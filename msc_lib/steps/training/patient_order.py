"""Regroups a stream of notes by patient, in memory that does not grow with the corpus."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from msc_lib.sources.regrouping import regrouped
from msc_lib.text.patients import sample_rank


def in_patient_order(notes: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Yields parts that each hold whole patients. The order depends on the ids alone, never on the source's."""
    for part in regrouped(notes, _rank):
        keys = part.select(["admission", "note_id"]).add_column(0, "rank", [_rank(part)])
        yield part.take(pc.sort_indices(keys, [(name, "ascending") for name in keys.column_names]))


def _rank(notes: pa.Table) -> NDArray[np.uint64]:
    return sample_rank(notes["patient"].to_numpy())
