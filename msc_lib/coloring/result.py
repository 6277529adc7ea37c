"""What a colorer says about a batch of notes, as columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from msc_lib.assertion.values import ABSENT

KINDS = ("problem", "related")  # related: a drug, test, procedure or body part that goes with the chapter
PROBLEM, RELATED = range(len(KINDS))
NO_CODE = -1


@dataclass(frozen=True)
class Segments:
    """Sorted by note and start, never empty or overlapping. Offsets count from the start of the segment's note."""

    note: NDArray[np.int32]
    start: NDArray[np.int32]
    end: NDArray[np.int32]
    chapter: NDArray[np.int8]
    score: NDArray[np.float32]
    kind: NDArray[np.int8]  # index into `KINDS`
    assertion: NDArray[np.int8]  # index into `ASSERTIONS`
    code: NDArray[np.int32]  # index into `codes`, or NO_CODE
    codes: Sequence[str]  # ICD-10-CM, with the dot
    term: NDArray[np.int32]  # index into `terms`
    terms: Sequence[str]  # the batch's normalized words and short phrases, from which keywords derive

    @property
    def negated(self) -> NDArray[np.bool_]:
        return np.asarray(self.assertion == ABSENT)


@dataclass(frozen=True)
class NoteCodes:
    """The codes that each note would be billed for, sorted by note and then the likeliest first."""

    note: NDArray[np.int32]
    code: NDArray[np.int32]  # index into `codes` and `versions`
    probability: NDArray[np.float32]
    codes: Sequence[str]  # with the dot
    versions: Sequence[int]  # of ICD: 9 or 10, as the site bills

    @classmethod
    def none(cls) -> "NoteCodes":
        return cls(np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(0, np.float32), (), ())


@dataclass(frozen=True)
class Coloring:
    probabilities: NDArray[np.float32]  # notes x chapters
    predicted: NDArray[np.bool_]  # notes x chapters
    segments: Segments
    codes: NoteCodes = field(default_factory=NoteCodes.none)
