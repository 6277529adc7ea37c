"""The words that a site's notes use for one chapter, such as a local drug name. A model holds only their hashes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from msc_lib.icd.chapters import NO_CHAPTER
from msc_lib.models.files import Model
from msc_lib.text.key_index import KeyIndex
from msc_lib.text.words import Words

_HASHES, _CHAPTERS = "passages.word_hash", "passages.chapter"


class SiteWords:
    def __init__(self, ascending_hashes: NDArray[np.uint64], chapters: NDArray[np.int8]) -> None:
        self.tensors: dict[str, NDArray[Any]] = {_HASHES: ascending_hashes, _CHAPTERS: chapters}
        self._index, self._chapters = KeyIndex(ascending_hashes), np.append(chapters, NO_CHAPTER).astype(np.int32)

    @classmethod
    def of(cls, colorer: Model) -> "SiteWords":
        """A colorer that has learned none has an empty list."""
        tensors = colorer.tensors
        return cls(tensors.get(_HASHES, np.zeros(0, np.uint64)), tensors.get(_CHAPTERS, np.zeros(0, np.int8)))

    def __len__(self) -> int:
        return len(self.tensors[_HASHES])

    def chapters_of(self, words: Words) -> NDArray[np.int32]:
        return self._chapters[self._index.find(words.hashes)]
