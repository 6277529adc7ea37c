"""The header table as arrays, for compiled code. An entry is an index into them."""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from msc_lib.sections.relations import relations
from msc_lib.sections.result import ABSENT
from msc_lib.sections.table import Entry, HeaderTable, Role
from msc_lib.sections.topics import OTHER
from msc_lib.text.words import Words

UNKNOWN, SECTION, DETAIL, PART, FIELD, PROSE = map(int, Role)
_MOST_WORDS_UNLESS_KNOWN = 9
_USUAL_ODDS = 1.5  # log-odds in favour of the first of a header's topics


class Columns(NamedTuple):
    """All but `hashes` end with a row for unknown headers, which ABSENT indexes."""

    hashes: NDArray[np.uint64]  # ascending
    role: NDArray[np.int8]
    topic: NDArray[np.int16]  # the usual one
    corrected: NDArray[np.bool_]
    most_words: int


class Lexicon:
    def __init__(self, table: HeaderTable) -> None:
        listed = list(table.entries)
        hashes = Words.of(listed).hashes
        order = np.argsort(hashes)
        self.topics = table.topics
        self.holds = relations(len(self.topics))
        self.headers = [listed[index] for index in order.tolist()]
        entries = [*(table.entries[header] for header in self.headers), Entry(Role.UNKNOWN)]
        kinds = {entry: index for index, entry in enumerate(dict.fromkeys(entries))}
        kind = np.array([kinds[entry] for entry in entries])
        choices = np.array([[not entry.topics or topic in entry.topics for topic in self.topics] for entry in kinds])
        usual = [self.topics.index(entry.topics[0]) if entry.topics else OTHER for entry in kinds]
        priors = np.where(choices, 0, -np.inf).astype(np.float32)
        priors[np.arange(len(kinds)), usual] += [_USUAL_ODDS * bool(entry.topics) for entry in kinds]
        self.log_priors: NDArray[np.float32] = priors[kind]  # entries x topics
        self.certain: NDArray[np.bool_] = (choices.sum(axis=1) == 1)[kind]
        self.columns = Columns(
            hashes[order],
            np.array([entry.role for entry in kinds], np.int8)[kind],
            np.array(usual, np.int16)[kind],
            np.array([entry.corrected for entry in kinds])[kind],
            max(_MOST_WORDS_UNLESS_KNOWN, *(header.count(" ") + 1 for header in listed)),
        )


@register_jitable
def look_up(hashes: NDArray[np.uint64], key: np.uint64) -> int:
    """A binary search with no branch to mispredict. `np.searchsorted` is slower, and adds a second of compiling."""
    low, size = 0, len(hashes)
    while size > 1:
        half = size >> 1
        low += half & ((hashes[np.uint64(low + half)] > key) - 1)
        size -= half
    return low if hashes[low] == key else ABSENT
