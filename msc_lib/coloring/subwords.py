"""A word as the hashes of itself and of its character n-grams, which unseen and misspelled words share.

Stored models hold these keys, so a change to them is a change of the model format.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from msc_lib.text.compiled import compiled
from msc_lib.text.tokens import LONGEST_SPELLING
from msc_lib.text.words import EMPTY_HASH, Words, extend_hash

_A, _C, _E, _F, _H, _I, _K, _O, _P, _Q, _T, _Y, _EDGE = map(ord, "acefhikopqty ")
_NUMBER = np.uint64(0x5851F42D4C957F2D)


@dataclass(frozen=True)
class Subwords:
    """Word `i` has `keys[bounds[i]:bounds[i + 1]]`. The first is the whole word's, and all numbers have one key."""

    keys: NDArray[np.uint64]
    bounds: NDArray[np.int64]

    @classmethod
    def of(cls, words: Words, shortest: int = 4, longest: int = 6) -> "Subwords":
        # For each length of n-gram, a word needs at most one key more than it has letters. That covers its own key too.
        keys = np.empty((len(words.letters) + len(words)) * (longest - shortest + 1), np.uint64)
        whole, bounds = cls.of_whole(words).keys, np.zeros(len(words) + 1, np.int64)
        _hash_ngrams(words.letters, words.bounds, whole, shortest, longest, room_for_sounds(), keys, bounds)
        return cls(keys[: bounds[-1]], bounds)

    @classmethod
    def of_whole(cls, words: Words) -> "Subwords":
        return cls(np.where(words.is_number, _NUMBER, words.hashes), np.arange(len(words) + 1))

    def whole_words(self) -> "Subwords":
        return Subwords(self.keys[self.bounds[:-1]], np.arange(len(self.bounds)))


@compiled(allocates=False)
def _hash_ngrams(
    letters: NDArray[np.uint32],
    word_bounds: NDArray[np.int64],
    whole: NDArray[np.uint64],
    shortest: int,
    longest: int,
    sounds: NDArray[np.uint32],
    keys: NDArray[np.uint64],
    bounds: NDArray[np.int64],
) -> None:
    count = 0
    for word in range(len(whole)):
        keys[count] = whole[word]
        count += 1
        length = 0 if whole[word] == _NUMBER else respell(letters[word_bounds[word] : word_bounds[word + 1]], sounds)
        for first in range(length - shortest + 1):
            key = ~EMPTY_HASH
            for at in range(first, min(first + longest, length)):
                key = extend_hash(key, sounds[at])
                if at - first + 1 >= shortest:
                    keys[count] = key
                    count += 1
        bounds[word + 1] = count


def room_for_sounds() -> NDArray[np.uint32]:
    """For `respell` to write to."""
    return np.empty(LONGEST_SPELLING + 2, np.uint32)


@compiled()
def respell(word: NDArray[np.uint32], sounds: NDArray[np.uint32]) -> int:
    """Evens out the spellings of Greek and Latin roots: "haemorrhage" and "hemorragia" both begin "emorag".

    Writes the new spelling to `sounds`, with a blank on each side, and gives its length.
    """
    sounds[0] = _EDGE
    length = 1
    for at in range(min(len(word), LONGEST_SPELLING)):
        letter, following = word[at], word[at + 1] if at + 1 < len(word) else _EDGE
        if letter == _P and following == _H:
            letter = _F
        elif letter == _Y:
            letter = _I
        elif letter in (_K, _Q) or (letter == _T and following == _I):
            letter = _C
        silent = letter == _H or (following == _E and letter in (_A, _O))
        if not silent and letter != sounds[length - 1]:
            sounds[length] = letter
            length += 1
    sounds[length] = _EDGE
    return length + 1
