"""What a section labeler says about a batch of notes, as columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from msc_lib.text.batch import TextBatch

ABSENT = -1


@dataclass(frozen=True)
class Sections:
    """Sorted by note and start, a parent before its subsections. Offsets count from the start of the section's note.

    The top-level sections of a note that is not empty cover it exactly.
    """

    note: NDArray[np.int32]
    start: NDArray[np.int32]
    end: NDArray[np.int32]
    header_start: NDArray[np.int32]  # ABSENT with no header
    header_end: NDArray[np.int32]
    parent: NDArray[np.int32]  # the enclosing section's index among its note's sections, or ABSENT
    topic: NDArray[np.int16]  # index into `topics`
    score: NDArray[np.float32]
    header: NDArray[np.int32]  # index into `headers`, or ABSENT
    known_header: NDArray[np.bool_]  # the header is in our table or the site's corrections
    topics: Sequence[str]
    headers: Sequence[str]  # the batch's normalized headers, as corrections spell them

    def topic_at(self, batch: TextBatch, note: NDArray[np.integer], offset: NDArray[np.integer]) -> NDArray[np.int16]:
        """The topic of the innermost section around each of these places."""
        return np.asarray(self.topic[self.section_at(batch, note, offset)])

    def section_at(self, batch: TextBatch, note: NDArray[np.integer], offset: NDArray[np.integer]) -> NDArray[np.intp]:
        """The index of the innermost section around each of these places."""
        starts = batch.bounds[self.note] + self.start
        section = np.searchsorted(starts, batch.bounds[note] + offset, side="right") - 1
        first_of_note = np.searchsorted(self.note, note)
        # The last section to start may have ended already: then the place lies in one that encloses it.
        while (ended := (self.end[section] <= offset) & (self.parent[section] != ABSENT)).any():
            section[ended] = first_of_note[ended] + self.parent[section[ended]]
        return np.asarray(section)


class SectionLabeler(Protocol):
    def label(self, batch: TextBatch, categories: Sequence[str]) -> Sections:
        """A note's result depends on that note and its category ("" when unknown) alone."""
        ...
