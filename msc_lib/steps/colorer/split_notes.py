"""Streams one split of the extracted notes."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from msc_lib.steps.extracted import NOTES_FOLDER
from msc_lib.storage.source import BATCH_BYTES
from msc_lib.storage.workspace import Workspace
from msc_lib.text.patients import SPLITS, Split
from msc_lib.text.ragged import bounds_of, runs_within


def split_parts(work: Workspace, split: Split) -> Iterator[pa.Table]:
    """Any beginning of the stream is a random sample of patients."""
    return (part.filter(pc.equal(part["split"], SPLITS.index(split))) for part in work.read_parts(NOTES_FOLDER))


def text_bytes(notes: pa.Table) -> NDArray[np.int32]:
    return np.asarray(pc.binary_length(notes["text"]).to_numpy())


def in_batches(notes: pa.Table) -> Iterator[pa.Table]:
    return (notes[rows] for rows in runs_within(bounds_of(text_bytes(notes)), BATCH_BYTES))
