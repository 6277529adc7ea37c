"""What the layers of a colorer find: mentions, as runs of tokens."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Mentions:
    """In order and apart. Each has the tokens from `first` up to `after`; its other columns are as in `Segments`."""

    first: NDArray[np.int32]
    after: NDArray[np.int32]
    kind: NDArray[np.int8]
    chapter: NDArray[np.int8]
    score: NDArray[np.float32]
    code: NDArray[np.int32]
    codes: Sequence[str]
    term: NDArray[np.int32]
    terms: Sequence[str]
