"""Where within a line a header could start."""

import numpy as np
from numba.extending import register_jitable

from msc_lib.sections.phrases import COLONS, LONG_DASHES
from msc_lib.sections.scanning import Text
from msc_lib.text.characters import ACCENT, BLANK, CAPITAL, CLAUSE_END, JOINER, PERIOD

MID_SENTENCE, AFTER_HEADER, SENTENCE, LINE = range(4)
_NOWHERE = 1 << 62
_RUN_OF_CAPITALS = 0b11111
_TAB, _HYPHEN, _COLON = map(ord, "\t-:")


@register_jitable
def next_opening(text: Text, kinds: Text, at: int, line_end: int, every_word_from: int) -> tuple[int, int]:
    """The next word after `at` that opens a sentence or turns to capitals, and its place."""
    while at < line_end:
        while at < line_end and kinds[np.uint64(at)] >= ACCENT:
            at += 1
        gap, after_capital, ends_sentence = at, kinds[at - 1] >= CAPITAL, False
        while at < line_end and kinds[at] < ACCENT:
            ends_sentence |= CLAUSE_END <= kinds[at] <= PERIOD or text[at] == _TAB
            at += 1
        if at == line_end:
            break
        turns = kinds[at] >= CAPITAL and (at - gap > 1 or not after_capital)
        if at - gap == 1 and kinds[gap] == PERIOD:
            if turns:
                return at, SENTENCE
        elif (ends_sentence and (at - gap > 1 or kinds[gap] == BLANK)) or kinds[at - 1] == kinds[at - 2] == BLANK:
            return at, SENTENCE
        elif kinds[at - 1] != JOINER and (turns or at >= every_word_from):
            return at, MID_SENTENCE
    return line_end, MID_SENTENCE


@register_jitable
def next_cue(text: Text, kinds: Text, start: int, stop: int) -> int:
    """A header within a line has a colon, a dash or a run of capitals. Text with none need not be read."""
    capitals = 0  # one bit for each character, the latest lowest
    for at in range(start, stop):
        character = text[np.uint64(at)]
        capitals = capitals << 1 | (kinds[np.uint64(at)] >= CAPITAL)
        if capitals & _RUN_OF_CAPITALS == _RUN_OF_CAPITALS:
            return at
        if character == _HYPHEN:
            if at + 1 == stop or min(kinds[at - 1], kinds[at + 1]) < ACCENT:
                return at
        elif character == _COLON or (character > 127 and (character in COLONS or character in LONG_DASHES)):
            return at
    return _NOWHERE


@register_jitable
def next_colon(text: Text, start: int, stop: int) -> int:
    for at in range(start, stop):
        if text[np.uint64(at)] in COLONS:
            return at
    return _NOWHERE
