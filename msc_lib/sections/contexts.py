"""All that a classifier may know of a section besides its header."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from msc_lib.sections.finder import Outline
from msc_lib.sections.result import ABSENT

EDGE = -1  # the note's start or end, as a neighbor
UNTOLD = -2


@dataclass(frozen=True)
class Contexts:
    kinds: NDArray[np.uint32]  # characters' entries in `text.characters`; section `i` is `kinds[start[i]:end[i]]`
    start: NDArray[np.int64]
    end: NDArray[np.int64]
    categories: Sequence[str]
    before: NDArray[np.int16]  # the usual topics of the nearest top-level headers that tell one
    after: NDArray[np.int16]

    @classmethod
    def of(cls, outline: Outline, categories: Sequence[str], rows: NDArray[np.intp]) -> "Contexts":
        sections = outline.sections
        tops = np.flatnonzero((sections["parent"] == ABSENT) & ~sections["is_part"])
        notes = np.concatenate([[ABSENT], sections["note"][tops], [ABSENT]])
        topics = np.concatenate([[EDGE], sections["topic"][tops], [EDGE]]).astype(np.int16)
        note, places = sections["note"][rows], (np.searchsorted(tops, rows), np.searchsorted(tops, rows, "right") + 1)
        before, after = (np.where(notes[place] == note, topics[place], EDGE) for place in places)
        # Text before the first header is unlike the sections that usually come first.
        before[outline.header[rows] == ABSENT] = after[outline.header[rows] == ABSENT] = UNTOLD
        own_categories = [categories[index].strip().lower() for index in note.tolist()]
        return cls(outline.kinds, sections["content"][rows], sections["end"][rows], own_categories, before, after)

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, rows: slice) -> "Contexts":
        return Contexts(
            self.kinds, self.start[rows], self.end[rows], self.categories[rows], self.before[rows], self.after[rows]
        )
