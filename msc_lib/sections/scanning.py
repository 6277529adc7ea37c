"""Single steps over a batch, for the compiled loops.

`text` is code points, and `kinds` is their entries in `text.characters`. The loops that see every character use
unsigned indexes, which spare the check for a negative one.
"""

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from msc_lib.text.characters import ACCENT, BLANK, CAPITAL, FOLDED, character_table
from msc_lib.text.compiled import njit
from msc_lib.text.words import EMPTY_HASH, extend_hash

Text = NDArray[np.uint32]
LONGEST_GAP = 80  # between two words of a header
_CLOSING_BRACKET, _CR, _LF = map(ord, "]\r\n")


def kinds_of(text: Text) -> Text:
    kinds = np.empty_like(text)
    _take(character_table(text), text, kinds)
    return kinds


@njit(cache=True, nogil=True)
def _take(table: NDArray[np.uint32], text: Text, kinds: Text) -> None:
    """`np.take` would first copy the text into 64-bit indexes."""
    for at in range(len(text)):
        kinds[at] = table[text[at]]


@register_jitable
def is_digit(kind: int) -> bool:
    return 48 <= kind <= 57


@register_jitable
def is_small(kind: int) -> bool:
    return (kind > 57) & (kind < CAPITAL)


@register_jitable
def read_word(kinds: Text, at: int, stop: int, key: np.uint64) -> tuple[int, np.uint64, int, int]:
    """Where the word ends, `key` extended by it unless it is a number, and its capitals and small letters."""
    extended = key if key == EMPTY_HASH else extend_hash(key, np.uint32(32))
    capitals = small = 0
    while at < stop and kinds[np.uint64(at)] >= ACCENT:
        kind = kinds[np.uint64(at)]
        if kind != ACCENT:
            extended = extend_hash(extended, np.uint32(kind & FOLDED))
            capitals += kind >= CAPITAL
            small += is_small(kind)
        at += 1
    return at, extended if capitals + small else key, capitals, small


@register_jitable
def after_placeholder(text: Text, start: int, stop: int) -> int:
    """Past MIMIC-III's `[**Hospital 2**]`, or past its bracket alone if it is not closed on the line."""
    for at in range(start, min(start + LONGEST_GAP, stop)):
        if text[at] == _CLOSING_BRACKET:
            return at + 1
        if text[at] in (_CR, _LF):
            break
    return start + 1


@register_jitable
def after_blanks(kinds: Text, at: int, stop: int) -> int:
    while at < stop and kinds[at] == BLANK:
        at += 1
    return at


@register_jitable
def after_line_break(text: Text, at: int, stop: int) -> int:
    is_crlf = at + 1 < stop and text[at] == _CR and text[at + 1] == _LF
    return min(at + 1 + is_crlf, stop)
