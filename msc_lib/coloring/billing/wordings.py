"""The wordings in notes. A wording is one to three stems near each other, in any order, or a code of the vocabulary."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from msc_lib.assertion.values import PRESENT
from msc_lib.coloring.billing.stems import stems_of
from msc_lib.coloring.mentions import Mentions
from msc_lib.coloring.result import NO_CODE
from msc_lib.parsed import ParsedNotes
from msc_lib.text.compiled import compiled
from msc_lib.text.key_index import UNKNOWN
from msc_lib.text.tokens import PAUSE
from msc_lib.text.words import Words

SKIPPED = -2  # in place of a stem's number: a small word, such as "of"
STEM_BITS = 21  # a wording's key packs the numbers of its stems, each plus one, in ascending order
LONGEST_WORDING = 3


@dataclass(frozen=True)
class Reading:
    """What this stage needs of a batch of notes. It is small enough for training to keep its whole sample."""

    bounds: NDArray[np.int64]  # of each note's tokens
    word: NDArray[np.int32]  # for each token, index into `stems`
    boundary: NDArray[np.uint8]
    assertion: NDArray[np.int8]  # for each token, that of its segment
    stems: Words
    coded: Mentions  # the vocabulary's problems

    @classmethod
    def of(cls, notes: ParsedNotes, mentions: Mentions, assertion: NDArray[np.int8], known: Mentions) -> Self:
        """`assertion` is for each of `mentions`, and `known` is what the vocabulary found."""
        tokens = notes.tokens
        of_token = mentions.of_tokens(assertion, len(tokens.word), PRESENT)
        coded = known.take(known.code != NO_CODE)
        return cls(tokens.bounds, tokens.word, notes.boundary, of_token, stems_of(tokens.words), coded)


class Occurrences(NamedTuple):
    key: NDArray[np.int64]
    first: NDArray[np.int32]  # token
    after: NDArray[np.int32]


def find_wordings(reading: Reading, number: NDArray[np.int32]) -> Occurrences:
    """In order of their last token. `number` is for each of the reading's stems; it may be UNKNOWN or SKIPPED."""
    stem = number.take(reading.word)
    most = 4 * np.count_nonzero(stem >= 0)  # each stem ends at most four wordings
    key, first, after = np.empty(most, np.int64), np.empty(most, np.int32), np.empty(most, np.int32)
    count = _find_wordings(stem, reading.boundary, key, first, after)
    return Occurrences(key[:count], first[:count], after[:count])


def stems_in(keys: NDArray[np.int64]) -> NDArray[np.int32]:
    """The numbers of each wording's stems, padded in front with UNKNOWN."""
    shifts = STEM_BITS * np.arange(LONGEST_WORDING)[::-1]
    return np.asarray((keys[:, None] >> shifts) % 2**STEM_BITS - 1, np.int32)


@compiled(allocates=False)
def _find_wordings(
    stem: NDArray[np.int32],
    boundary: NDArray[np.uint8],
    key: NDArray[np.int64],
    first: NDArray[np.int32],
    after: NDArray[np.int32],
) -> int:
    """Each stem alone, with either of the two before it, and with both. No wording crosses a comma."""
    count = previous = earlier = previous_at = earlier_at = 0  # a stem of 0 is none
    for at in range(len(stem)):
        if boundary[at] >= PAUSE:
            previous = earlier = 0
        if stem[at] == SKIPPED:
            continue
        own = int(stem[at]) - UNKNOWN
        for one, other, start, whole in (
            (0, 0, at, own > 0),
            (0, previous, previous_at, min(own, previous) > 0),
            (0, earlier, earlier_at, min(own, earlier) > 0),
            (previous, earlier, earlier_at, min(own, previous, earlier) > 0),
        ):
            if whole:
                low, high = min(own, one, other), max(own, one, other)
                key[count] = (low << STEM_BITS | own + one + other - low - high) << STEM_BITS | high
                first[count], after[count] = start, at + 1
                count += 1
        earlier, earlier_at, previous, previous_at = previous, previous_at, own, at
    return count
