"""Streams one split of the extracted notes."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from msc_lib.steps.extracted import NOTES_FOLDER
from msc_lib.store.workspace import Workspace
from msc_lib.text.patients import SPLITS, Split


def split_parts(work: Workspace, split: Split) -> Iterator[pa.Table]:
    """Any beginning of the stream is a random sample of patients."""
    return (part.filter(pc.equal(part["split"], SPLITS.index(split))) for part in work.read_parts(NOTES_FOLDER))
