"""Stable hashes of a patient's id: nobody changes split, or place in a sample, between retrainings."""

from hashlib import blake2b
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray

Split = Literal["train", "validation", "test"]
SPLITS: tuple[Split, ...] = ("train", "validation", "test")
_SPLIT_OF_FIFTH = np.array([0, 0, 0, 1, 2], np.int8)
_GOLDEN_GAMMA = 0x9E3779B97F4A7C15


def id_numbers(ids: pa.Array | pa.ChunkedArray) -> NDArray[np.int64]:
    """A number for each id: 123 for "123", and a hash for any other, such as "00123" or "P-7". No id may be null."""
    distinct = pc.unique(ids)
    is_number = pc.match_substring_regex(distinct, r"^(0|-?[1-9][0-9]{0,17})$")
    numbers = pc.if_else(is_number, distinct, "0").cast(pa.int64()).to_numpy().copy()
    others = distinct.filter(pc.invert(is_number)).to_pylist()
    hashes = b"".join(blake2b(each.encode(), digest_size=8).digest() for each in others)
    numbers[~is_number.to_numpy(zero_copy_only=False)] = np.frombuffer(hashes, "<i8")
    return np.asarray(numbers[pc.index_in(ids, distinct).to_numpy()])


def _splitmix64(ids: ArrayLike, draw: int) -> NDArray[np.uint64]:
    mixed = np.atleast_1d(np.asarray(ids, np.int64)).astype(np.uint64) + np.uint64(draw * _GOLDEN_GAMMA % 2**64)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.asarray(mixed ^ (mixed >> np.uint64(31)), np.uint64)


def split_of(numbers: ArrayLike) -> NDArray[np.int8]:
    """Each patient's index into `SPLITS`, in shares of 60, 20 and 20. Takes the `id_numbers` of the patients."""
    return np.asarray(_SPLIT_OF_FIFTH[_splitmix64(numbers, 1) % np.uint64(5)], np.int8)


def sample_rank(numbers: ArrayLike) -> NDArray[np.uint64]:
    """A shuffled order that is independent of the split: the N lowest ranks are a random sample of N patients."""
    return _splitmix64(numbers, 2)
