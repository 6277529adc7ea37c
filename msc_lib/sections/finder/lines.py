"""The layout of a line: its end, its bullet or number, its underline, and where in it a header could start.

The loops that see every character use unsigned indexes, which spare the check for a negative one.
"""

import numpy as np

from msc_lib.text import characters as chars
from msc_lib.text.characters import ACCENT, BLANK, CAPITAL, LINE_BREAK, Text, is_digit, placeholder_end
from msc_lib.text.compiled import compiled

# A line's markup. HASH is one `#`, and the next two numbers are `##` and `###`.
PLAIN, BULLET, NUMBER, EMPHASIS, UNDERLINE, HASH = range(6)
MARKUPS = HASH + 3
# A header's place in its line, from the least likely to the most.
MID_SENTENCE, AFTER_HEADER, SENTENCE_START, LINE_START = range(4)
LONGEST_GAP = 80  # characters between two words of a header
_SHARE_OF_STRAY_GAPS = 0.2  # up to this share of a line's wide gaps may be a typist's slips
_NOWHERE = 1 << 62
_FIVE_CAPITALS = 0b11111
_ROMAN, _RULES = chars.codes_of("IVX"), chars.codes_of("-=_~*")
_DECORATIONS = chars.BULLETS + chars.codes_of("•=>_[()–·+~")  # what may stand before a header on its line


@compiled()
def line_end(text: Text, at: int, stop: int) -> int:
    while at < stop and text.classes[np.uint64(at)] != LINE_BREAK:
        at += 1
    return at


@compiled()
def after_line_break(text: Text, at: int, stop: int) -> int:
    is_crlf = at + 1 < stop and text.codes[at] == chars.CR and text.codes[at + 1] == chars.LF
    return min(at + 1 + is_crlf, stop)


@compiled()
def after_blanks(text: Text, at: int, stop: int) -> int:
    while at < stop and text.classes[at] == BLANK:
        at += 1
    return at


@compiled()
def after_placeholder(text: Text, at: int, stop: int) -> int:
    """Past a placeholder that is short enough for a header and ends on its line; else past the bracket alone."""
    return placeholder_end(text.codes, at, line_end(text, at, min(at + LONGEST_GAP, stop))) + 1


@compiled()
def has_words(text: Text, start: int, end: int) -> bool:
    while start < end and text.classes[start] <= ACCENT:
        start += 1
    return start < end


@compiled()
def ends_mid_sentence(text: Text, end: int) -> bool:
    """Whether a line that has words ends in a word or a comma."""
    while text.classes[end - 1] == BLANK:
        end -= 1
    return bool(text.classes[end - 1] >= ACCENT or text.codes[end - 1] == chars.COMMA)


@compiled()
def paragraph_end(text: Text, at: int, stop: int) -> int:
    """Past the next line that has no words."""
    goes_on = True
    while at < stop and goes_on:
        end = line_end(text, at, stop)
        goes_on, at = has_words(text, at, end), after_line_break(text, end, stop)
    return at


@compiled()
def _next_wide_gap(text: Text, at: int, end: int) -> tuple[int, int]:
    """Where the next run of two or more blanks starts and ends; both are `end` if there is none."""
    while at + 1 < end and not ((text.classes[np.uint64(at)] == BLANK) & (text.classes[np.uint64(at + 1)] == BLANK)):
        at += 1
    return (at, after_blanks(text, at, end)) if at + 1 < end else (end, end)


@compiled()
def restore_line_breaks(text: Text, start: int, end: int) -> None:
    """Where an export has turned line breaks into runs of spaces, changes their class back to LINE_BREAK.

    A typist leaves two spaces after punctuation, so wider runs and runs after a word give such a line away. The
    narrowest of those stands for one line break, and a run twice as wide for an empty line.
    """
    first = after_blanks(text, start, end)
    gaps = telling = 0
    width = end - start
    gap, after = _next_wide_gap(text, first, end)
    while after < end:
        gaps += 1
        if text.classes[gap - 1] >= ACCENT or (after - gap > 2 and text.codes[gap - 1] not in chars.COLONS):
            telling, width = telling + 1, min(width, after - gap)
        gap, after = _next_wide_gap(text, after, end)
    if telling <= _SHARE_OF_STRAY_GAPS * gaps:
        return
    gap, after = _next_wide_gap(text, first, end)
    while after < end:
        next_gap, next_after = _next_wide_gap(text, after, end)
        # `Sex:  F` stays one line, but `Exam:  Lungs: clear` was two.
        is_value = text.codes[gap - 1] in chars.COLONS and next_colon(text, after, next_gap) > end
        breaks = min((after - gap) // width, 2)
        if breaks > is_value:
            for at in range(after - breaks, after):
                text.classes[at] = LINE_BREAK
        gap, after = next_gap, next_after


@compiled()
def read_markup(text: Text, start: int, end: int) -> tuple[int, int]:
    """The markup that opens a line, and where the first word after it starts; `end` if no header can follow."""
    codes, classes = text
    at, markup = start, PLAIN
    for _ in range(3):  # as in `## 1. **Plan**`
        first = at
        if at < end and classes[at] > ACCENT:
            while at < end and (is_digit(classes[at]) or codes[at] in _ROMAN):
                at += 1
            at += at == first  # a list may count in letters
            is_initial = at + 3 < end and codes[at + 3] == chars.DOT  # `A. B. Smith`
            if at - first > 4 or at + 1 >= end or codes[at] not in chars.AFTER_ITEM_NUMBER or is_initial:
                return markup, first
            if classes[at + 1] > ACCENT and (is_digit(classes[at + 1]) or not is_digit(classes[first])):
                return markup, first  # `2.5` and `H.P.I`, but not `2.Plan`
            at, found = at + 1, NUMBER
        else:
            while at < end and codes[at] == codes[first]:
                at += 1
            if at == first or codes[first] not in _DECORATIONS:
                return markup, end
            if codes[first] == chars.OPENING_BRACKET and at < end and codes[at] == chars.STAR:
                at, found = after_placeholder(text, first, end), PLAIN
            elif codes[first] == chars.NUMBER_SIGN:
                found = HASH + min(at - first, 3) - 1
            elif _is_blanked_out(text, first, at):
                found = PLAIN
            else:
                is_italic = codes[first] == chars.STAR and at < end and classes[at] != BLANK
                found = EMPHASIS if at - first > 1 or is_italic or codes[first] == chars.OPENING_BRACKET else BULLET
        markup = markup or found
        at = after_blanks(text, at, end)
    return markup, at if at < end and classes[at] > ACCENT else end


@compiled()
def is_underline(text: Text, start: int, stop: int, header_length: int) -> bool:
    """Whether the line at `start` is a rule of about the header's length. A much longer rule divides the page."""
    at = first = after_blanks(text, start, stop)
    while at < stop and text.codes[at] == text.codes[first]:
        at += 1
    end = after_blanks(text, at, stop)
    is_rule = at - first >= 3 and text.codes[first] in _RULES and (end == stop or text.classes[end] == LINE_BREAK)
    return is_rule and not _is_blanked_out(text, first, at) and at - first <= header_length + 12


@compiled()
def _is_blanked_out(text: Text, start: int, end: int) -> bool:
    """Whether a run of one character is `___`, which MIMIC-IV leaves in place of a name."""
    return bool(end - start == 3 and text.codes[start] == chars.UNDERSCORE)


@compiled()
def next_start(text: Text, at: int, end: int, every_word_from: int) -> tuple[int, int]:
    """The line's next word that opens a sentence or turns to capitals, and its place."""
    codes, classes = text
    while at < end:
        while at < end and classes[np.uint64(at)] >= ACCENT:
            at += 1
        gap, after_capital, ends_sentence = at, classes[at - 1] >= CAPITAL, False
        while at < end and classes[at] < ACCENT:
            ends_sentence |= chars.CLAUSE_END <= classes[at] <= chars.PERIOD or codes[at] == chars.TAB
            at += 1
        if at == end:
            break
        turns = classes[at] >= CAPITAL and (at - gap > 1 or not after_capital)
        if at - gap == 1 and classes[gap] == chars.PERIOD:
            if turns:
                return at, SENTENCE_START
        elif (ends_sentence and (at - gap > 1 or classes[gap] == BLANK)) or classes[at - 1] == classes[at - 2] == BLANK:
            return at, SENTENCE_START
        elif classes[at - 1] != chars.JOINER and (turns or at >= every_word_from):
            return at, MID_SENTENCE
    return end, MID_SENTENCE


@compiled()
def next_sign_of_header(text: Text, start: int, stop: int) -> int:
    """A header within a line has a colon, a dash or a run of capitals, so text far from any can be skipped."""
    codes, classes = text
    capitals = 0  # one bit for each character, the latest lowest
    for at in range(start, stop):
        code = codes[np.uint64(at)]
        capitals = capitals << 1 | (classes[np.uint64(at)] >= CAPITAL)
        if capitals & _FIVE_CAPITALS == _FIVE_CAPITALS:
            return at
        if code == chars.MINUS:
            if at + 1 == stop or min(classes[at - 1], classes[at + 1]) < ACCENT:
                return at
        elif code == chars.COLON or (code > 127 and (code in chars.COLONS or code in chars.LONG_DASHES)):
            return at
    return _NOWHERE


@compiled()
def next_colon(text: Text, start: int, stop: int) -> int:
    for at in range(start, stop):
        if text.codes[np.uint64(at)] in chars.COLONS:
            return at
    return _NOWHERE
