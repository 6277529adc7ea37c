"""Where sentences end. Every stage and the viewer cut sentences here.

A sentence ends at a period that is not an abbreviation's, at each item of a list, at a line that its writer ended, and
at a run of spaces that stands for a lost line break. It goes on over a hard wrap.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msc_lib.text import characters
from msc_lib.text.batch import TextBatch
from msc_lib.text.characters import (
    CLOSING_PARENTHESIS,
    COLON,
    COMMA,
    CR,
    DOT,
    LF,
    OPENING_BRACKET,
    OPENING_PARENTHESIS,
    SPACE_BAR,
    TAB,
    codes_of,
    is_digit,
    placeholder_end,
)
from msc_lib.text.compiled import compiled
from msc_lib.text.ragged import row_of
from msc_lib.text.sentence_words import (
    ANSWER,
    DANGLING,
    JOINING,
    LABELLED,
    LEADING,
    MAY_DANGLE,
    NUMBER,
    OPENER,
    SHORT_TITLE,
    TITLE,
    TRAILING,
    roles_of,
)
from msc_lib.text.tokens import CLAUSE, HYPHEN, PARENTHESIS, PAUSE, SENTENCE, SPACE, Tokens

_LOWER_CASE, _CAPITALIZED, _IN_CAPITALS, _DIGITS = range(4)
# Text is wrapped at a width between the first two. A shorter line is a wrap only where its words say so.
_NARROWEST_WRAP, _WIDEST_WRAP, _USUAL_WRAP, _NARROWEST_PROSE = 50, 135, 80, 25
_LONGEST_ITEM = 60  # tokens from "(1)" to "(2)"
_QUESTION_MARK, _ZERO, _A, _Z = codes_of("?0az")
_TO_LOWER_CASE = 0x20  # the bit that does so, in ASCII
_BULLETS = codes_of("•▪●◦‣■►➢\uf0b7\uf0a7")  # the last two are Word's
_MAY_BE_BULLETS = codes_of("-–—*#·>")
_SIGNS = codes_of("+[☐□☑☒")  # these begin an item only at the start of a line
_CLOSING, _OPENING = codes_of(".!?…。)]%\"'”’+"), codes_of("([\"'“‘¿¡?")


@dataclass(frozen=True)
class Sentences:
    """In order. Offsets count from the start of the note. Each has the tokens from `first` up to `after`."""

    note: NDArray[np.int32]
    start: NDArray[np.int32]
    end: NDArray[np.int32]
    first: NDArray[np.int32]
    after: NDArray[np.int32]


def boundaries(batch: TextBatch, tokens: Tokens) -> NDArray[np.uint8]:
    """For each token, the strongest break before it, from `SPACE` to `SENTENCE`."""
    text, boundary = batch.code_points, np.empty_like(tokens.separator)
    role, case = roles_of(tokens.words).take(tokens.word), np.empty_like(boundary)
    notes = _Note(text, tokens.start, tokens.end, role, case, boundary)
    _split_notes(notes, batch.bounds, tokens.bounds, tokens.capitals, tokens.character_table)
    return boundary


def find_sentences(batch: TextBatch, tokens: Tokens, boundary: NDArray[np.uint8]) -> Sentences:
    """A sentence takes in the quotes, brackets and final punctuation that touch it."""
    edges = np.append((boundary == SENTENCE).nonzero()[0], len(boundary)).astype(np.int32)
    first, after = edges[:-1], edges[1:]
    note = row_of(first.searchsorted(tokens.bounds))
    start, end = tokens.start.take(first), tokens.end.take(after - 1)
    _widen(batch.code_points, batch.bounds, note, start, end)
    return Sentences(note, start, end, first, after)


@compiled(allocates=False)
def _widen(
    texts: NDArray[np.uint32],
    text_bounds: NDArray[np.int64],
    note: NDArray[np.int32],
    start: NDArray[np.int32],
    end: NDArray[np.int32],
) -> None:
    for at in range(len(note)):
        text = texts[text_bounds[note[at]] : text_bounds[note[at] + 1]]
        earliest = end[at - 1] if at and note[at - 1] == note[at] else 0
        while start[at] > earliest and text[start[at] - 1] in _OPENING:
            start[at] -= 1
        while end[at] < len(text) and text[end[at]] in _CLOSING:
            end[at] += 1


class _Note(NamedTuple):
    """A text, and columns for its tokens."""

    text: NDArray[np.uint32]
    start: NDArray[np.int32]
    end: NDArray[np.int32]
    role: NDArray[np.int16]
    case: NDArray[np.uint8]
    boundary: NDArray[np.uint8]


class _Separator(NamedTuple):
    """What stands between two tokens."""

    level: int  # of its marks, leaving periods and line breaks aside
    periods: int
    line_breaks: int
    line_end: int  # where the first line break is
    line_start: int  # where the last one ends
    blanks: int  # its longest run of spaces; a tab counts as two
    parentheses: int  # opened less closed
    bullet: int  # a dash or star that stands alone, or 0


@compiled(allocates=False)
def _split_notes(
    notes: _Note,
    text_bounds: NDArray[np.int64],
    bounds: NDArray[np.int64],
    capitals: NDArray[np.uint8],
    table: NDArray[np.uint32],
) -> None:
    _, start, end, role, case, boundary = notes
    for index in range(len(bounds) - 1):
        text, its = notes.text[text_bounds[index] : text_bounds[index + 1]], slice(bounds[index], bounds[index + 1])
        for token in range(bounds[index], bounds[index + 1]):
            initial = text[start[token]]
            if is_digit(initial):
                case[token] = _DIGITS
            elif capitals[token] == 0 or _A <= initial <= _Z:
                case[token] = _LOWER_CASE
            else:
                case[token] = _CAPITALIZED if capitals[token] == 1 < end[token] - start[token] else _IN_CAPITALS
        _split(_Note(text, start[its], end[its], role[its], case[its], boundary[its]), table)


@compiled()
def _split(note: _Note, table: NDArray[np.uint32]) -> None:
    text, start, end, role, case, boundary = note
    line_start = line_before = parentheses = last_item = bullet = 0
    opening = 0  # the sentence's first word
    justified = False  # the line is padded with spaces to a fixed width, so a run of them means nothing
    for token in range(len(start)):
        since = end[token - 1] if token else 0
        mark = text[end[token]] if token + 1 < len(start) else LF
        may_be_item = (end[token] - start[token] <= 2) & ((mark == CLOSING_PARENTHESIS) | (mark == DOT))
        if token and start[token] == since + 1 and text[since] == SPACE_BAR and not may_be_item:
            boundary[token] = SPACE
            continue
        between = _read_separator(text, table, since, start[token])
        parentheses = max(parentheses + between.parentheses, 0)
        level = between.level
        if token == opening:  # the note's first word, or the one after an item's number
            level = PAUSE if token and between.line_breaks < 2 else SENTENCE
        elif between.bullet and between.bullet == bullet and case[token] == case[opening] and not role[token] & ANSWER:
            level = SENTENCE  # "- asthma - gout", but not "- Asthma - mild"
        elif between.periods and level < SENTENCE:
            level = SENTENCE if _period_ends(note, token, opening, between) else max(level, HYPHEN)
        elif between.line_breaks and level < SENTENCE:
            width = max(line_before, _line_length(text, table, between.line_start))
            level = max(level, _level_of_line_break(note, token, opening, between, line_start, width))
        elif between.bullet and (between.blanks > 1 or level == CLAUSE) and case[token] != _DIGITS:
            level = level if role[token] & ANSWER and level != CLAUSE else SENTENCE
        elif between.blanks > 1 and level == SPACE:
            justified |= _last_roles(note, token) & DANGLING > 0  # no line was broken after "of"
            level = SPACE if justified else _level_of_blanks(note, token, opening, between.blanks)
        if between.line_breaks:
            line_before = between.line_end - line_start if between.line_breaks == 1 else 0
            line_start = between.line_start
            justified = line_before >= _NARROWEST_WRAP and line_before == _line_length(text, table, line_start)
        item = _item(note, token, level, between, parentheses, last_item) if may_be_item else 0
        if item:
            level, last_item = SENTENCE, item
        if level == SENTENCE:
            opening, parentheses, bullet = token + (item > 0), max(between.parentheses, 0), between.bullet
        boundary[token] = level


@compiled()
def _read_separator(text: NDArray[np.uint32], table: NDArray[np.uint32], since: int, until: int) -> _Separator:
    level = periods = line_breaks = line_end = line_start = run = blanks = parentheses = bullet = 0
    at, begins_line = since, since == 0
    while at < until:
        code = text[at]
        entry = table[code]
        if entry == characters.BLANK:
            run += 2 if code == TAB else 1
            at, blanks = at + 1, max(blanks, run)
            continue
        stands_apart = run > 0 or begins_line
        if entry == characters.LINE_BREAK:
            line_end = line_end if line_breaks else at
            at += code == CR and at + 1 < until and text[at + 1] == LF
            line_breaks, line_start = line_breaks + 1, at + 1
        elif entry == characters.PERIOD:
            periods += 1
        elif code == _QUESTION_MARK and (stands_apart or text[at - 1] == OPENING_PARENTHESIS or at + 1 == until):
            level = max(level, PAUSE)  # "for ?pneumonia"
        elif entry == characters.SENTENCE_END or code in _BULLETS:
            level = SENTENCE
        elif code == OPENING_BRACKET and placeholder_end(text, at, until) > at:
            level, at = max(level, PAUSE), placeholder_end(text, at, until)
        elif entry == characters.CLAUSE_END:
            level = max(level, CLAUSE)
        elif begins_line and (code in _MAY_BE_BULLETS or code in _SIGNS):
            level, bullet = SENTENCE, code
        elif entry == characters.JOINER and at == since:
            level = HYPHEN
        else:
            level = max(level, PARENTHESIS if code == OPENING_PARENTHESIS else PAUSE)
            parentheses += 1 if code == OPENING_PARENTHESIS else -1 if code == CLOSING_PARENTHESIS else 0
            periods = 0 if code == COMMA else periods  # "p.o., then"
            bullet = code if stands_apart and text[at + 1] == SPACE_BAR and code in _MAY_BE_BULLETS else 0
        at, run, begins_line = at + 1, 0, entry == characters.LINE_BREAK
    return _Separator(level, periods, line_breaks, line_end, line_start, blanks, parentheses, bullet)


@compiled()
def _period_ends(note: _Note, token: int, opening: int, between: _Separator) -> bool:
    """Whether the period before this token ends the sentence that began at `opening`."""
    text, start, end, role, case, _ = note
    word, is_tight = token - 1, start[token] == end[token - 1] + 1
    is_letter = end[word] - start[word] == 1 and case[word] != _DIGITS
    if between.periods > 1 or between.line_breaks > 1:
        return True
    if case[token] == _DIGITS and text[start[token] - 1] == DOT and (not is_tight or is_digit(text[end[word] - 1])):
        return False  # "3.5" and " .5"
    if (is_letter and is_tight and case[token] != _CAPITALIZED) or (
        between.level == CLAUSE and not between.line_breaks
    ):
        return False  # inside "b.i.d." and "q.4h", and "p.o.; then"
    if text[end[word]] != DOT:
        return True
    if role[word] & TITLE or (role[word] & SHORT_TITLE and (case[word] == _CAPITALIZED or word == opening)):
        return False
    if case[token] != _LOWER_CASE and (role[token] & OPENER or between.line_breaks or between.blanks > 1):
        return True
    mark_before = text[start[word] - 1] if word and start[word] == end[word - 1] + 1 else SPACE_BAR
    is_initial = is_letter and mark_before == SPACE_BAR
    if role[word] & LEADING or (is_initial and not (word and role[word - 1] & (LABELLED | NUMBER))):
        return False  # "Lt. PTX", "C. DIFF"
    is_abbreviation = is_initial or role[word] & TRAILING or (mark_before == DOT and not role[word] & NUMBER)
    if case[token] != _LOWER_CASE:
        return not is_abbreviation or (case[token] == _CAPITALIZED and word > opening)
    if case[opening] == _LOWER_CASE:  # this writer uses no capitals
        return not is_abbreviation or between.line_breaks > 0 or (role[token] & OPENER > 0 and word > opening)
    goes_on = role[token] & (DANGLING | MAY_DANGLE) or end[token] - start[token] == 1  # "with diff. to rule out"
    return not is_abbreviation and not (goes_on and not role[token] & OPENER and not between.line_breaks)


@compiled()
def _level_of_line_break(
    note: _Note, token: int, opening: int, between: _Separator, line_start: int, width: int
) -> int:
    """SPACE if the line before this token only ran out of room. `width` is that of the lines around it."""
    text, start, end, role, case, boundary = note
    last_roles, last_mark = _last_roles(note, token), text[end[token - 1]]
    if between.line_breaks > 1:
        is_double_spaced = between.line_breaks == 2 and case[token] == _LOWER_CASE and last_roles & DANGLING
        return SPACE if is_double_spaced else SENTENCE
    if last_roles & DANGLING:
        return SPACE
    if last_mark == COLON or (_mark_after(note, token) == COLON and case[token] in (_CAPITALIZED, _IN_CAPITALS)):
        return SENTENCE
    if last_mark == COMMA or (role[token] & JOINING and case[token] != _CAPITALIZED):
        return SPACE
    length, width = between.line_end - line_start, min(width, _USUAL_WRAP)
    needed = length + 1 + end[token] - start[token]
    is_full = needed >= max(_NARROWEST_WRAP, 0.8 * width) and length <= _WIDEST_WRAP
    may_be_answer = last_roles & ANSWER and needed < _NARROWEST_PROSE  # "asthma no"
    if last_roles & MAY_DANGLE and (is_full or (case[token] != _CAPITALIZED and not may_be_answer)):
        return SPACE
    if case[token] == _LOWER_CASE and case[opening] != _LOWER_CASE:  # this writer begins sentences with a capital
        if needed >= max(_NARROWEST_PROSE, 0.6 * width):
            return SPACE
        # In doubt, as between "Congestive heart" and "failure": a mention may go on here, but not a negation.
        is_in_doubt = start[opening] >= line_start and token > opening + 1 and boundary[token - 1] == SPACE
        return CLAUSE if is_in_doubt else SENTENCE
    return SPACE if is_full and case[token] != _CAPITALIZED else SENTENCE


@compiled()
def _level_of_blanks(note: _Note, token: int, opening: int, blanks: int) -> int:
    """A run of spaces is a lost line break, the gap before a form's answer, or a typing slip."""
    text, _, end, role, case, boundary = note
    if _last_roles(note, token) & MAY_DANGLE or role[token] & JOINING:
        return SPACE
    stands_alone = (
        _mark_after(note, token) != SPACE_BAR or end[token] + 1 == len(text) or text[end[token] + 1] == SPACE_BAR
    )
    if role[token] & ANSWER and stands_alone and not (role[token - 1] & ANSWER and boundary[token - 1] == CLAUSE):
        return CLAUSE
    if case[token] == _DIGITS or (case[token] == _LOWER_CASE and case[opening] != _LOWER_CASE and blanks == 2):
        return SPACE
    return SENTENCE


@compiled()
def _item(note: _Note, token: int, level: int, between: _Separator, parentheses: int, last_item: int) -> int:
    """If this token is the "2" of "2)", "(2)" or "2.", or such a letter, its `_ordinal`. Otherwise 0."""
    text, start, end, role, case, _ = note
    item, begins = _ordinal(note, token), level == SENTENCE or between.line_breaks > 0
    if not item or (level == HYPHEN and not begins):
        return 0
    is_first, is_next = item % 100 == 1, item == last_item + 1
    if text[end[token]] == DOT:
        if start[token + 1] == end[token] + 1 and (case[token + 1] == _DIGITS or case[token] != _DIGITS):
            return 0  # "2.5", "b.i.d."
        if case[token] != _DIGITS:  # "A. fib" and "C. diff" are no items
            return item if begins and case[token + 1] == _CAPITALIZED else 0
    if level == SENTENCE:
        return item
    if not begins and role[token - 1] & LABELLED:
        return 0
    if text[end[token]] != DOT and text[start[token] - 1] != OPENING_PARENTHESIS:
        return 0 if parentheses else item
    # "(2)" and "2." are also plain numbers, so within a sentence they must count on from "1".
    if not begins and _last_roles(note, token) & (DANGLING | MAY_DANGLE) and text[end[token]] == DOT:
        return 0
    for later in range(token + 2, min(token + _LONGEST_ITEM, len(start) - 1) if is_first else 0):
        is_next |= _ordinal(note, later) == item + 1 and case[later + 1] != _DIGITS
    return item if is_next or (is_first and level == CLAUSE) else 0


@compiled()
def _ordinal(note: _Note, token: int) -> int:
    """A token's place in a list, plus a multiple of 100 for the list's style. 0 if it can number no item."""
    text, start, end, role, _, _ = note
    first, last, length = text[start[token]], text[end[token] - 1], end[token] - start[token]
    in_parentheses = start[token] > 0 and text[start[token] - 1] == OPENING_PARENTHESIS
    style = 100 * (2 * text[end[token]] + in_parentheses)
    if role[token] & NUMBER and length <= 2:
        place = last - _ZERO + (10 * (first - _ZERO) if length == 2 else 0)
    else:
        place = (first | _TO_LOWER_CASE) - _A + 1 if length == 1 and _A <= first | _TO_LOWER_CASE <= _Z else 0
    return int(style + place) if place else 0


@compiled()
def _last_roles(note: _Note, token: int) -> int:
    """The roles of the word before this token, if it is a plain word: not an answer, "OR", or followed by a mark."""
    text, _, end, role, case, boundary = note
    word = token - 1
    is_short_form = case[word] == _IN_CAPITALS and word > 0 and case[word - 1] != _IN_CAPITALS
    is_answer = role[word] & ANSWER and boundary[word] in (HYPHEN, CLAUSE)
    return 0 if is_short_form or is_answer or text[end[word]] > SPACE_BAR else role[word]


@compiled()
def _mark_after(note: _Note, token: int) -> int:
    return note.text[note.end[token]] if note.end[token] < len(note.text) else LF


@compiled()
def _line_length(text: NDArray[np.uint32], table: NDArray[np.uint32], start: int) -> int:
    at = start
    while at < min(len(text), start + _WIDEST_WRAP + 1) and table[text[at]] != characters.LINE_BREAK:
        at += 1
    return at - start
