"""What a classifier is given: the contexts of sections to label, and examples to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from msc_lib.sections.finder.outline import Outline
from msc_lib.sections.result import ABSENT
from msc_lib.text.characters import Text

EDGE = -1  # the note's start or end, as a neighbor
UNTOLD = -2  # a neighbor that is hidden from the classifier


@dataclass(frozen=True)
class Contexts:
    """All that a classifier may know of sections besides their headers."""

    text: Text  # the content of section `i` runs from `start[i]` to `end[i]`
    start: NDArray[np.int64]
    end: NDArray[np.int64]
    categories: Sequence[str]
    before: NDArray[np.int16]  # the usual topics of the nearest top-level headers that have one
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
        return cls(outline.text, sections["content"][rows], sections["end"][rows], own_categories, before, after)

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, rows: slice) -> "Contexts":
        return Contexts(
            self.text, self.start[rows], self.end[rows], self.categories[rows], self.before[rows], self.after[rows]
        )


@dataclass(frozen=True)
class Examples:
    """Top-level sections, each with its subsections collapsed into its content."""

    headers: Sequence[str]  # normalized
    contents: Sequence[str]
    categories: Sequence[str]  # trimmed, in lower case
    before: NDArray[np.int16]  # as in `Contexts`
    after: NDArray[np.int16]
    topics: Sequence[str]

    def take(self, rows: Sequence[int]) -> "Examples":
        headers, contents, categories, topics = (
            [column[row] for row in rows] for column in (self.headers, self.contents, self.categories, self.topics)
        )
        return Examples(headers, contents, categories, self.before[list(rows)], self.after[list(rows)], topics)


class Classifier(Protocol):
    """Both give items x topics. Their sum is each topic's log-probability, up to a constant."""

    def header_scores(self, headers: Sequence[str]) -> NDArray[np.float32]: ...

    def context_scores(self, contexts: Contexts) -> NDArray[np.float32]: ...
