"""What the section steps read, and leave for each other."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from msc_lib.sections.table import HeaderTable
from msc_lib.steps.extracted import CORRECTIONS_FILE, NOTES_FOLDER
from msc_lib.store.workspace import Workspace
from msc_lib.text.patients import SPLITS
from msc_lib.text.ragged import bounds_of, runs_within

TABLE_FILE = "header_table.json"  # as the run began, so that all its steps use the same one
SECTIONS_FOLDER = "sections"
SECTIONS = pa.schema(
    [
        ("split", pa.int8()),
        ("category", pa.string()),
        ("header", pa.string()),
        ("content", pa.string()),
        ("before", pa.int16()),
        ("after", pa.int16()),
    ]
)
LABELED_FILE = "labeled_sections.parquet"  # SECTIONS, and `topic`
TEST = SPLITS.index("test")
_BATCH_CHARACTERS = 2_000_000


def read_corrections(work: Workspace) -> dict[str, str]:
    return dict(work.read_json(CORRECTIONS_FILE)) if work.exists(CORRECTIONS_FILE) else {}


def read_table(work: Workspace) -> HeaderTable:
    return HeaderTable.from_json(work.read_json(TABLE_FILE))


def sample_notes(work: Workspace, characters: int, split: int | None = None) -> Iterator[pa.Table]:
    """Batches of the first notes, which are those of a random sample of patients."""
    for part in work.read_parts(NOTES_FOLDER, ["split", "category", "text"]):
        notes = part if split is None else part.filter(pc.field("split") == split)
        bounds = bounds_of(pc.utf8_length(notes["text"]).to_numpy())
        bounds = bounds[: np.searchsorted(bounds, characters) + 1]
        for rows in runs_within(bounds, _BATCH_CHARACTERS):
            yield notes[rows]
        characters -= int(bounds[-1])
        if characters <= 0:
            return
