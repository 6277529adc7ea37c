"""Training examples. A bag is the notes that share one set of codes: an admission, or for the paper one note."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from msc_lib.coloring.mentions import Mentions
from msc_lib.coloring.subwords import Subwords
from msc_lib.icd.chapters import CHAPTERS
from msc_lib.text.ragged import bounds_of
from msc_lib.text.words import Words


def chapter_matrix(masks: NDArray[np.integer]) -> NDArray[np.bool_]:
    """A row of chapters for each bit mask."""
    return np.asarray((masks[:, None] >> np.arange(len(CHAPTERS), dtype=np.int32)) & 1, np.bool_)


@dataclass(frozen=True)
class Bags:
    """Bag `i` has the notes from `first_note[i]` to `first_note[i + 1]`. No note is empty, and none is cut."""

    words: Words  # those that occur in these bags, the commonest first
    word: NDArray[np.int32]  # for each token, as in `Tokens`
    boundary: NDArray[np.uint8]
    negated: NDArray[np.bool_]
    known: Mentions  # what the built-in vocabulary finds in these tokens
    note_bounds: NDArray[np.int64]
    first_note: NDArray[np.int64]
    chapters: NDArray[np.int32]  # for each bag; bit i is chapter i
    codes: Sequence[Sequence[str]]  # for each bag, as in "9:4280" or "10:I10"

    def __len__(self) -> int:
        return len(self.chapters)

    @cached_property
    def bounds(self) -> NDArray[np.int64]:
        """Of each bag's tokens."""
        return self.note_bounds[self.first_note]

    def bag_of(self, token: NDArray[np.integer]) -> NDArray[np.intp]:
        return np.searchsorted(self.bounds, token, side="right") - 1

    @cached_property
    def targets(self) -> NDArray[np.bool_]:
        return chapter_matrix(self.chapters)

    @cached_property
    def subwords(self) -> Subwords:
        return Subwords.of(self.words)

    @cached_property
    def word_counts(self) -> sparse.csr_array:
        """Bags x words: how often each word occurs in each bag."""
        found = [np.unique(word, return_counts=True) for word in np.split(self.word, self.bounds[1:-1])]
        words, counts = (np.concatenate(column, dtype=np.int32) for column in zip(*found, strict=True))
        bounds = bounds_of(np.array([len(each) for each, _ in found])).astype(np.int32)
        return sparse.csr_array((counts, words, bounds), (len(self), len(self.words)))

    @cached_property
    def bags_using(self) -> NDArray[np.intp]:
        """For each word, in how many bags it occurs."""
        return np.bincount(self.word_counts.indices, minlength=len(self.words))
