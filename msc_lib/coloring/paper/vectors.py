"""The first values of the embedding, as `embed` hands them to `train`."""

from typing import NamedTuple

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from msc_lib.text.words import Words


class WordVectors(NamedTuple):
    words: Words
    values: NDArray[np.float32]  # a row for each word

    def to_bytes(self) -> bytes:
        return safetensors.numpy.save({"words": self.words.to_tensor(), "values": self.values})

    @classmethod
    def from_bytes(cls, content: bytes) -> "WordVectors":
        tensors = safetensors.numpy.load(content)
        return cls(Words.from_tensor(tensors["words"]), tensors["values"])
