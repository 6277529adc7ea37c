"""What the layout of a line says: its bullet, number or markdown, and whether it is a rule."""

import numpy as np
from numba.extending import register_jitable

from msc_lib.sections.scanning import Text, after_blanks, after_line_break, after_placeholder, is_digit
from msc_lib.text.characters import ACCENT, BLANK, LINE_BREAK

# HASH is one `#`, and the next two are deeper levels.
PLAIN, BULLET, NUMBER, EMPHASIS, UNDERLINE, HASH = range(6)
MARKS = HASH + 3
_ROMAN, _AFTER_NUMBER, _OPENERS, _RULES = (tuple(map(ord, each)) for each in ("IVX", ".)", "#*-•=>_[()–·+~", "-=_~*"))
_PERIOD, _BRACKET, _STAR, _HASH, _UNDERSCORE, _COMMA = map(ord, ".[*#_,")


@register_jitable
def read_line(kinds: Text, start: int, stop: int) -> tuple[int, bool]:
    """Where the line ends, and whether it holds a letter or a digit."""
    at = start
    while at < stop and kinds[np.uint64(at)] != LINE_BREAK:
        at += 1
    return at, has_words(kinds, start, at)


@register_jitable
def ends_open(text: Text, kinds: Text, end: int) -> bool:
    """Whether a line that has words ends in one, or in a comma."""
    while kinds[end - 1] == BLANK:
        end -= 1
    return bool(kinds[end - 1] >= ACCENT or text[end - 1] == _COMMA)


@register_jitable
def has_words(kinds: Text, start: int, end: int) -> bool:
    while start < end and kinds[start] <= ACCENT:
        start += 1
    return start < end


@register_jitable
def paragraph_end(text: Text, kinds: Text, at: int, stop: int) -> int:
    goes_on = True
    while at < stop and goes_on:
        end, goes_on = read_line(kinds, at, stop)
        at = after_line_break(text, end, stop)
    return at


@register_jitable
def read_mark(text: Text, kinds: Text, start: int, stop: int) -> tuple[int, int]:
    """The mark that opens a line, and where the line's first word after it starts; `stop` if no header can follow."""
    at, mark = start, PLAIN
    for _ in range(3):  # as in `## 1. **Plan**`
        first = at
        if at < stop and kinds[at] > ACCENT:
            while at < stop and (is_digit(kinds[at]) or text[at] in _ROMAN):
                at += 1
            at += at == first  # a list may count in letters
            is_initial = at + 3 < stop and text[at + 3] == _PERIOD
            if at - first > 4 or at + 1 >= stop or text[at] not in _AFTER_NUMBER or is_initial:
                return mark, first
            if kinds[at + 1] > ACCENT and (is_digit(kinds[at + 1]) or not is_digit(kinds[first])):
                return mark, first
            at, found = at + 1, NUMBER
        else:
            while at < stop and text[at] == text[first]:
                at += 1
            if at == first or text[first] not in _OPENERS:
                return mark, stop
            if text[first] == _BRACKET and at < stop and text[at] == _STAR:
                at, found = after_placeholder(text, first, stop), PLAIN
            elif text[first] == _HASH:
                found = HASH + min(at - first, 3) - 1
            elif text[first] == _UNDERSCORE and at - first == 3:  # MIMIC-IV's placeholder
                found = PLAIN
            else:
                hugs = text[first] == _STAR and at < stop and kinds[at] != BLANK
                found = EMPHASIS if at - first > 1 or hugs or text[first] == _BRACKET else BULLET
        mark = mark or found
        at = after_blanks(kinds, at, stop)
    return mark, at if at < stop and kinds[at] > ACCENT else stop


@register_jitable
def is_underline(text: Text, kinds: Text, start: int, stop: int, header_length: int) -> bool:
    """A much longer rule divides the page instead."""
    at = first = after_blanks(kinds, start, stop)
    while at < stop and text[at] == text[first]:
        at += 1
    end = after_blanks(kinds, at, stop)
    is_rule = at - first >= 3 and text[first] in _RULES and (end == stop or kinds[end] == LINE_BREAK)
    is_placeholder = at - first == 3 and text[first] == _UNDERSCORE
    return is_rule and not is_placeholder and at - first <= header_length + 12
