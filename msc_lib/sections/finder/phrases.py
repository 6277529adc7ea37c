"""Reads the words at one place in a note as far as they could be a header, and looks them up in the header table."""

from typing import NamedTuple

import numpy as np

from msc_lib.sections.finder.lexicon import FIELD, PROSE, SECTION, Columns
from msc_lib.sections.finder.lines import LONGEST_GAP, after_blanks, after_line_break, after_placeholder
from msc_lib.sections.headers import LONGEST_HEADER
from msc_lib.sections.result import ABSENT
from msc_lib.text import characters as chars
from msc_lib.text.characters import ACCENT, BLANK, CAPITAL, FOLDED, LINE_BREAK, Text, is_digit, is_small
from msc_lib.text.compiled import compiled
from msc_lib.text.key_index import find_key
from msc_lib.text.words import EMPTY_HASH, extend_hash

# What ends a phrase, from the weakest sign of a header to the strongest. END_SYMBOL is one that no header has, as in
# `10:30`; END_SPACES is two or more; END_HYPHEN joins two words, and END_DASH has a space beside it.
END_NONE, END_SYMBOL, END_SPACES, END_HYPHEN, END_PERIOD, END_DASH, END_LINE, END_COLON = range(8)
LOWER, TITLE, ACRONYM, CAPS = range(4)  # an acronym has at most four capitals, so it also fits among titles
_DASHES = chars.LONG_DASHES + chars.codes_of("~=")  # as in `RESP~clear`
_WITHIN_HEADERS = chars.codes_of("/&,()'’*#+]_")


class Phrase(NamedTuple):
    end: int
    after: int  # past the colon or dash
    key: np.uint64  # the hash of its normalized spelling
    entry: int
    ending: int  # END_NONE when there is no header here
    case: int
    words: int


class Word(NamedTuple):
    end: int
    key: np.uint64  # of the phrase up to here, as `normalize_header` spells it: numbers are left out
    capitals: int
    small: int  # letters in lower case


@compiled()
def read_word(text: Text, at: int, stop: int, key: np.uint64) -> Word:
    """`key` is that of the words before it."""
    extended = key if key == EMPTY_HASH else extend_hash(key, np.uint32(chars.SPACE_BAR))
    capitals = small = 0
    while at < stop and text.classes[np.uint64(at)] >= ACCENT:
        letter = text.classes[np.uint64(at)]
        if letter != ACCENT:
            extended = extend_hash(extended, np.uint32(letter & FOLDED))
            capitals += letter >= CAPITAL
            small += is_small(letter)
        at += 1
    return Word(at, extended if capitals + small else key, capitals, small)


@compiled()
def _read_gap(text: Text, start: int, stop: int) -> tuple[int, int]:
    """Which ending the characters after a word amount to, and where they end."""
    codes, classes = text
    at, ending, blanks = start, END_NONE, 0
    while at < stop and classes[at] < ACCENT and classes[at] != LINE_BREAK:
        code = codes[at]
        spaced = at + 1 == stop or classes[at + 1] == BLANK or classes[at + 1] == LINE_BREAK
        if code in chars.COLONS:
            is_time = not spaced and is_digit(classes[at - 1]) and is_digit(classes[at + 1])
            is_url = at + 2 < stop and codes[at + 1] == codes[at + 2] == chars.SLASH
            return (END_SYMBOL if is_time or is_url or ending == END_SYMBOL else END_COLON), at + 1
        if at - start > LONGEST_GAP:
            return END_SYMBOL, at
        if code == chars.OPENING_BRACKET and not spaced and codes[at + 1] == chars.STAR:
            if blanks > 1:
                return END_SPACES, at
            at = after_placeholder(text, at, stop)
            continue
        if code == chars.MINUS:
            ending = max(ending, END_DASH if spaced or at > start else END_HYPHEN)
        elif code in _DASHES or (code == chars.DOT and not spaced and codes[at + 1] == chars.DOT):  # `CV.....SR`
            ending = END_DASH
        elif classes[at] == BLANK:
            blanks += 2 if code == chars.TAB else 1
        elif classes[at] in (chars.PERIOD, chars.SENTENCE_END) or code == chars.SEMICOLON:
            ending = max(ending, END_PERIOD if spaced or codes[at + 1] in chars.COLONS else END_SYMBOL)
        elif code not in _WITHIN_HEADERS:
            ending = max(ending, END_SYMBOL)
        at += 1
    if at == stop or classes[at] == LINE_BREAK:
        is_prose = start < stop and (ending == END_PERIOD or codes[start] == chars.COMMA)
        return (END_PERIOD if is_prose else END_LINE), at
    return (END_SPACES if ending == END_NONE and blanks > 1 else ending), at


@compiled()
def _is_ordinary(text: Text, at: int, stop: int) -> bool:
    """Whether a word is a number or has a small letter. After `A` or `I`, the next word decides."""
    at += 2 * (at + 2 < stop and text.classes[at] >= CAPITAL and text.classes[at + 1] == BLANK)
    return is_digit(text.classes[at]) or read_word(text, at, stop, EMPTY_HASH).small > 0


@compiled()
def read_phrase(text: Text, start: int, stop: int, lexicon: Columns, may_wrap: bool) -> Phrase:
    """The longest phrase that could be a header. An unknown one has to end in a colon, a dash or its line's end."""
    codes, classes = text
    at, key, words, capitals, small = start, EMPTY_HASH, 0, 0, 0
    best = Phrase(start, start, key, ABSENT, END_NONE, LOWER, 0)
    may_be_unknown = True  # only a known header may hold a period, an odd symbol or a line break
    while at < stop and words < lexicon.most_words:
        word = read_word(text, at, stop, key)
        end, key, letters = word.end, word.key, word.capitals + word.small
        if end - start > LONGEST_HEADER:
            break
        words, capitals, small = words + (letters > 0), capitals + word.capitals, small + word.small
        if end + 1 < stop and classes[end] == BLANK and classes[end + 1] > ACCENT:
            # In `PLAN We will wait`, the change of case ends the header as a wide space would.
            ending, at = END_SPACES if not small and _is_ordinary(text, end + 1, stop) else END_NONE, end + 1
        else:
            ending, at = _read_gap(text, end, stop)
        if ending > END_SYMBOL and words and (letters or ending == END_COLON):
            entry = find_key(lexicon.spellings, key)
            is_upper = capitals > 4 * small and not is_small(classes[min(start + 1, end - 1)])  # `CODE(s)` too
            case = (CAPS if capitals > 4 else ACRONYM) if is_upper else TITLE if capitals else LOWER
            # An unknown phrase replaces a known start of it, unless that start is set off as in `Neuro - pupils:`.
            is_whole = best.ending < END_PERIOD or best.entry == ABSENT or case == CAPS
            is_ended = ending >= END_DASH and (is_whole if ending == END_COLON else best.ending == END_NONE)
            is_hyphenated = ending == END_LINE and case == CAPS and best.ending == END_HYPHEN
            if entry != ABSENT or (may_be_unknown and (is_ended or is_hyphenated)):
                closed = end + (end < stop and codes[end] == chars.CLOSING_PARENTHESIS)
                best = Phrase(closed, at, key, entry, ending, case, words)
        if ending == END_COLON or (ending == END_PERIOD and letters > 3):  # `Dr.` and `Soc. Hx` go on
            break
        if at < stop and classes[at] == LINE_BREAK:
            if not may_wrap or ending != END_LINE:
                break
            may_wrap = may_be_unknown = False
            at = after_blanks(text, after_line_break(text, at, stop), stop)
        if at < stop and classes[at] <= ACCENT:
            break
        may_be_unknown = may_be_unknown and ending != END_SYMBOL and ending != END_PERIOD
    return best


@compiled()
def nearest_entry(text: Text, start: int, end: int, lexicon: Columns) -> int:
    """The entry that an unknown phrase is most like, or ABSENT.

    That is a word of prose in it (`Labs were`), else its longest known end (`Left knee exam`), else its longest known
    start (`Medications from the pharmacy`). A start that opens a section outranks an end that does not.
    """
    entries = lexicon.entries
    prefix = suffix = ABSENT
    first, words = start, 0
    while first < end:
        at, key = first, EMPTY_HASH
        while at < end:
            word = read_word(text, at, end, key)
            entry = find_key(lexicon.spellings, word.key) if word.key != key and word.end - first > 1 else ABSENT
            if entries[entry]["role"] == PROSE:
                return entry
            if first == start and entry != ABSENT and (entries[entry]["role"] != FIELD or prefix == ABSENT):
                prefix = entry
            at, key = word.end + 1, word.key
        if suffix == ABSENT and end - first > 2:
            suffix = find_key(lexicon.spellings, key)
        first, words = read_word(text, first, end, key).end, words + 1
        while first < end and text.classes[first] <= ACCENT:
            first += 1
    start_role, end_role = entries[prefix]["role"], entries[suffix]["role"]
    prefix_wins = start_role == SECTION and end_role != SECTION and (end_role != FIELD or words > 3)
    return prefix if suffix == ABSENT or prefix_wins else suffix
