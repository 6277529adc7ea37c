"""Cuts notes into batches of about the size that the models take at once."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from msc_lib.sources.source import BATCH_BYTES
from msc_lib.text.ragged import bounds_of, runs_within


def text_bytes(notes: pa.Table | pa.RecordBatch) -> NDArray[np.int32]:
    return np.asarray(pc.binary_length(notes["text"]).fill_null(0).to_numpy())


def in_batches(notes: pa.Table | pa.RecordBatch) -> Iterator[pa.Table | pa.RecordBatch]:
    return (notes[rows] for rows in runs_within(bounds_of(text_bytes(notes)), BATCH_BYTES))
