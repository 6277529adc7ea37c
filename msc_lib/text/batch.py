"""Many notes as one array, so that compiled code can scan them without touching Python objects."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

MAX_NOTE_CHARACTERS = 10_000_000  # a longer note is refused
TOO_LONG = f"longer than {MAX_NOTE_CHARACTERS:,} characters"


class TextBatch:
    """Note `i` is `code_points[bounds[i]:bounds[i + 1]]`. Offsets count characters, as Python and SQL do."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = texts
        self.bounds: NDArray[np.int64] = np.zeros(len(texts) + 1, np.int64)
        np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)), out=self.bounds[1:])

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def code_points(self) -> NDArray[np.uint32]:
        return np.frombuffer("".join(self.texts).encode("utf-32-le", "surrogatepass"), np.uint32)
