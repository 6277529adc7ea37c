"""Which words a note denies: those in reach of a cue, in the manner of NegEx, within one clause."""

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring import negation_cues as cues
from msc_lib.text.ragged import spread
from msc_lib.text.tokens import CLAUSE, PAUSE, SENTENCE
from msc_lib.text.words import Words

_LONGEST_CUE = 3
_ANSWER_REACH = -5
# How many words a cue denies: after it if positive, before it if negative.
_REACH = {
    tuple(phrase.split()): reach
    for phrases, reach in (
        (cues.ANSWERS, 0),
        (cues.ENDS_DENIAL, 0),
        (cues.DENIES_NEXT, 16),
        (cues.DENIES_NEXT_FEW, 3),
        (cues.DENIES_PREVIOUS, -6),
    )
    for phrase in phrases.split(",")
}
_CUE_WORDS = Words.of(sorted({word for phrase in _REACH for word in phrase}))
_BASE = len(_CUE_WORDS) + 1


def _number(phrase: tuple[str, ...]) -> int:
    return sum((_CUE_WORDS.strings.index(word) + 1) * _BASE**place for place, word in enumerate(phrase))


_NUMBERS, _REACHES = np.array(sorted((_number(phrase), reach) for phrase, reach in _REACH.items())).T
_ANSWERS = np.isin(_NUMBERS, [_number((answer.strip(),)) for answer in cues.ANSWERS.split(",")])
_STARTS_A_CUE = np.isin(np.arange(_BASE), _NUMBERS % _BASE)


def find_negated(words: Words, word: NDArray[np.int32], gap: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """For each token. `word` indexes `words`, and each note begins with a `SENTENCE` gap."""
    gap = np.append(gap, np.full(_LONGEST_CUE, SENTENCE, np.uint8))
    start, end, cue = _find_cues((_CUE_WORDS.find(words) + 1).astype(np.int16).take(word), gap)
    is_answer = _ANSWERS[cue] & (gap[end] >= PAUSE) & ((gap[start] == CLAUSE) | (gap[end] == SENTENCE))
    is_answer &= (gap[end] != CLAUSE) | (_REACHES[cue] == 0)  # "ROS: Denies: fever" goes on
    reach = np.where(is_answer, _ANSWER_REACH, _REACHES[cue])

    # A colon that touches the cue does not part it from what it denies.
    ahead = np.flatnonzero((reach > 0) & (gap[end] != SENTENCE))
    clauses = np.flatnonzero(gap >= CLAUSE)
    clause_end = clauses[np.searchsorted(clauses, end[ahead], side="right")]
    until = np.minimum.reduce([end[ahead] + reach[ahead], clause_end, np.append(start, len(word))[ahead + 1]])

    behind = np.flatnonzero((reach < 0) & (gap[start] != SENTENCE))
    pauses = np.flatnonzero(gap >= PAUSE)
    phrase_start = pauses[np.searchsorted(pauses, start[behind]) - 1]
    # The verb in "pneumonia was ruled out" is itself a cue, and must not shield its subject.
    earlier_end = np.append(0, end)[np.searchsorted(end, start[behind] - 1)]
    since = np.maximum.reduce([start[behind] + reach[behind], phrase_start, earlier_end])

    negated = np.zeros(len(word), np.bool_)
    negated[spread(np.append(end[ahead], since), np.append(until, start[behind]))[0]] = True
    return negated


def _find_cues(
    digit: NDArray[np.int16], gap: NDArray[np.uint8]
) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.intp]]:
    """The first token, the token after, and the index of the longest cue at each place where no other is going on."""
    start = np.flatnonzero(_STARTS_A_CUE.take(digit))
    digit = np.append(digit, np.zeros(_LONGEST_CUE, np.int16))
    length, cue = np.zeros((2, len(start)), np.intp)
    alive, number = np.arange(len(start)), np.zeros(len(start), np.intp)
    for place in range(_LONGEST_CUE):
        at = start[alive] + place
        unbroken = np.flatnonzero((digit[at] > 0) & ((gap[at] < PAUSE) | (place == 0)))
        alive, number = alive[unbroken], number[unbroken] + digit[at[unbroken]].astype(np.intp) * _BASE**place
        entry = np.minimum(np.searchsorted(_NUMBERS, number), len(_NUMBERS) - 1)
        found = _NUMBERS[entry] == number
        length[alive[found]], cue[alive[found]] = place + 1, entry[found]
    start, end, cue = start[length > 0], (start + length)[length > 0], cue[length > 0]
    free = start >= np.maximum.accumulate(np.append(0, end))[:-1]
    return start[free], end[free], cue[free]
