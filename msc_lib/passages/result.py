"""The passages of a batch of notes, as columns."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Passages:
    """Sorted by note, start and chapter. Offsets count from the start of the passage's note.

    A passage is a run of whole sentences. Those of one chapter never overlap, and those of different chapters may.
    """

    note: NDArray[np.int32]
    start: NDArray[np.int32]
    end: NDArray[np.int32]
    chapter: NDArray[np.int8]  # never 780-799: a symptom goes to its organ system
    score: NDArray[np.float32]  # the mean of its sentences' scores
