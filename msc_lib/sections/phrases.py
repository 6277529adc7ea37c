"""Reads the words at one place in a note as far as they could be a header, and says what ends them."""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from msc_lib.sections.headers import LONGEST_HEADER
from msc_lib.sections.lexicon import FIELD, PROSE, SECTION, look_up
from msc_lib.sections.result import ABSENT
from msc_lib.sections.scanning import (
    LONGEST_GAP,
    Text,
    after_blanks,
    after_line_break,
    after_placeholder,
    is_digit,
    is_small,
    read_word,
)
from msc_lib.text.characters import ACCENT, BLANK, CAPITAL, LINE_BREAK, PERIOD, SENTENCE_END
from msc_lib.text.words import EMPTY_HASH

# What follows a word, from the weakest ending of a header to the strongest.
NOTHING, ODD, SPACE, HYPHEN, STOP, DASH, LINE_END, COLON = range(8)
LOWER, TITLE, ACRONYM, CAPS = range(4)
_WITHIN_HEADERS = tuple(map(ord, "/&,()'’*#+]_"))
COLONS, LONG_DASHES = tuple(map(ord, ":：")), tuple(map(ord, "–—"))
_HYPHEN, _TAB, _SEMICOLON, _COMMA, _CLOSING, _BRACKET, _STAR, _SLASH = map(ord, "-\t;,)[*/")


class Phrase(NamedTuple):
    end: int
    after: int  # past the colon or dash
    key: np.uint64  # the hash of its normalized spelling
    entry: int
    ending: int  # NOTHING when there is no header here
    case: int
    words: int


@register_jitable
def _read_gap(text: Text, kinds: Text, start: int, stop: int) -> tuple[int, int]:
    """What the characters between two words amount to, and where they end."""
    at, ending, blanks = start, NOTHING, 0
    while at < stop and kinds[at] < ACCENT:
        character, kind = text[at], kinds[at]
        spaced = at + 1 == stop or kinds[at + 1] == BLANK or kinds[at + 1] == LINE_BREAK
        if kind == LINE_BREAK:
            break
        if character in COLONS:
            is_time = not spaced and is_digit(kinds[at - 1]) and is_digit(kinds[at + 1])
            is_address = at + 2 < stop and text[at + 1] == text[at + 2] == _SLASH
            return (ODD if is_time or is_address or ending == ODD else COLON), at + 1
        if at - start > LONGEST_GAP:
            return ODD, at
        if character == _BRACKET and not spaced and text[at + 1] == _STAR:
            if blanks > 1:
                return SPACE, at
            at = after_placeholder(text, at, stop)
            continue
        if character == _HYPHEN:
            ending = max(ending, DASH if spaced or at > start else HYPHEN)
        elif character in LONG_DASHES:
            ending = DASH
        elif kind == BLANK:
            blanks += 2 if character == _TAB else 1
        elif kind in (PERIOD, SENTENCE_END) or character == _SEMICOLON:
            ending = max(ending, STOP if spaced or text[at + 1] in COLONS else ODD)
        elif character not in _WITHIN_HEADERS:
            ending = max(ending, ODD)
        at += 1
    if at == stop or kinds[at] == LINE_BREAK:
        return (STOP if ending == STOP or text[start] == _COMMA else LINE_END) if start < stop else LINE_END, at
    return (SPACE if ending == NOTHING and blanks > 1 else ending), at


@register_jitable
def _is_ordinary(kinds: Text, at: int, stop: int) -> bool:
    """Whether a word is a number or has a small letter. Of `A` and `I`, the next word tells."""
    at += 2 * (at + 2 < stop and kinds[at] >= CAPITAL and kinds[at + 1] == BLANK)
    return is_digit(kinds[at]) or read_word(kinds, at, stop, EMPTY_HASH)[3] > 0


@register_jitable
def read_phrase(
    text: Text, kinds: Text, start: int, stop: int, hashes: NDArray[np.uint64], most_words: int, may_wrap: bool
) -> Phrase:
    """An unknown phrase has to end in a colon, a dash or its line's end. A known one needs less."""
    at, key, words, capitals, small = start, EMPTY_HASH, 0, 0, 0
    best = Phrase(start, start, key, ABSENT, NOTHING, LOWER, 0)
    plain = True  # nothing so far that only a known header may hold
    while at < stop and words < most_words:
        end, key, word_capitals, word_small = read_word(kinds, at, stop, key)
        if end - start > LONGEST_HEADER:
            break
        letters = word_capitals + word_small
        words, capitals, small = words + (letters > 0), capitals + word_capitals, small + word_small
        if end + 1 < stop and kinds[end] == BLANK and kinds[end + 1] > ACCENT:
            # Capitals that give way to ordinary text end a header as a wide space does.
            ending, at = NOTHING, end + 1
            if not small and _is_ordinary(kinds, at, stop):
                ending = SPACE
        else:
            ending, at = _read_gap(text, kinds, end, stop)
        if ending > ODD and words and (letters or ending == COLON):
            entry = look_up(hashes, key)
            is_loud = capitals > 4 * small and not is_small(kinds[min(start + 1, end - 1)])  # `CODE(s)` too
            case = (CAPS if capitals > 4 else ACRONYM) if is_loud else TITLE if capitals else LOWER
            closed = end + (end < stop and text[end] == _CLOSING)
            phrase = Phrase(closed, at, key, entry, ending, case, words)
            # An unknown phrase replaces a known start of it, unless that start is set off as in `Neuro - pupils:`.
            is_whole = best.ending < STOP or best.entry == ABSENT or case == CAPS
            if (
                entry != ABSENT
                or (plain and ending >= DASH and (is_whole if ending == COLON else not best.ending))
                or (plain and ending == LINE_END and case == CAPS and best.ending == HYPHEN)
            ):
                best = phrase
        if ending == COLON or (ending == STOP and letters > 3):  # but for `Dr.` or `Soc. Hx`
            break
        if at < stop and kinds[at] == LINE_BREAK:
            if not may_wrap or ending != LINE_END:
                break
            may_wrap, plain, at = False, False, after_line_break(text, at, stop)
            at = after_blanks(kinds, at, stop)
        if at < stop and kinds[at] <= ACCENT:
            break
        plain = plain and ending != ODD and ending != STOP
    return best


@register_jitable
def find_kin(kinds: Text, start: int, end: int, hashes: NDArray[np.uint64], role: NDArray[np.int8]) -> int:
    """The entry that an unknown phrase is most like: a word of prose, its longest known end, or its longest start."""
    opening = closing = ABSENT
    first, words = start, 0
    while first < end:
        at, key = first, EMPTY_HASH
        while at < end:
            after, extended, _, _ = read_word(kinds, at, end, key)
            entry = look_up(hashes, extended) if extended != key and after - first > 1 else ABSENT
            if role[entry] == PROSE:
                return entry
            if first == start and entry != ABSENT and (role[entry] != FIELD or opening == ABSENT):
                opening = entry
            at, key = after + 1, extended
        entry = look_up(hashes, key)
        closing = entry if closing == ABSENT and end - first > 2 else closing
        first, words = read_word(kinds, first, end, key)[0], words + 1
        while first < end and kinds[first] <= ACCENT:
            first += 1
    is_qualified = role[opening] == SECTION and role[closing] != SECTION and (role[closing] != FIELD or words > 3)
    return opening if closing == ABSENT or is_qualified else closing
