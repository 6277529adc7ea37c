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
from msc_lib.text.characters import is_digit, placeholder_end
from msc_lib.text.compiled import njit
from msc_lib.text.ragged import row_of
from msc_lib.text.tokens import CLAUSE, HYPHEN, PARENTHESIS, PAUSE, SENTENCE, SPACE, Tokens
from msc_lib.text.words import Words

_TITLE, _LEADING, _TRAILING, _OPENER, _LABELLED, _DANGLING, _MAY_DANGLE, _CONJUNCTION, _ANSWER, _NUMBER = (
    1 << bit for bit in range(10)
)
_WORDS_BY_ROLE = {
    # Abbreviations before a name. In capitals some are diagnoses: "mild MR."
    _TITLE: "dr drs mr mrs ms prof st mt sr sra dra",
    # Abbreviations that seldom end a sentence: "no Lt. pneumothorax".
    _LEADING: """
        vs lt rt hx pmhx fhx dx ddx sx tx fx approx appx bil bilat abd prev poss prob susp pos sig signif mod sev chr
        ant lat sup inf dist prox ext pulm resp vasc cardiopulm gen fam incl esp cf fig ca staph strep hep vit ft evid
        assoc occ occas aprox izq izdo izda dcho dcha
    """,
    # Abbreviations that often do: "5 mg. Denies fever."
    _TRAILING: """
        mg mcg ml cc cm mm kg gm lb lbs oz meq hr hrs min mins sec wk wks mo mos yr yrs yo tab tabs cap caps etc al pt
        pts jr inc dept hosp appt neg wt ht temp vol med meds prn po bid tid qid qd qhs hs iv im inj exam
        jan feb aug sept oct nov dec
    """,
    # With a capital, these begin a sentence even after an abbreviation.
    _OPENER: """
        the he she it they we there this these his her patient pt no not denies denied has had will if on in at but
        however also continue please negative positive reports el la se
    """,
    # A letter or a number after one of these belongs to it, and is no initial or item: "hepatitis C.", "type 2."
    _LABELLED: """
        hepatitis hep vitamin vit type stage grade class group factor protein influenza flu level phase day x times
        gravida para room bed figure tipo grado
    """,
    # No sentence ends in these words.
    _DANGLING: """
        of and nor the an with without any than versus denies include includes including de del con sin ni y
    """,
    # A few do: "taken to the OR", "restraints on", "Asthma: no".
    _MAY_DANGLE: """
        or a no not for to in on at by from as is are was were be been has have had if but that his her their denied
        possible probable acute chronic left right focal significant
    """,
    _CONJUNCTION: "or and nor of",
    _ANSWER: "yes no none y n denies denied negative neg positive pos absent present never si",
}
_LISTED = Words.of(sorted({word for words in _WORDS_BY_ROLE.values() for word in words.split()}))
_ROLES = np.zeros(len(_LISTED) + 1, np.int16)  # the last is an unlisted word's
for _role, _words in _WORDS_BY_ROLE.items():
    _ROLES[[_LISTED.strings.index(word) for word in _words.split()]] |= _role

_LOWER_CASE, _CAPITALIZED, _IN_CAPITALS, _NO_LETTERS = range(4)
# Text is wrapped at a width between these. A shorter line is a wrap only where its grammar says so.
_NARROWEST_WRAP, _WIDEST_WRAP, _NARROWEST_PROSE = 50, 135, 25
_LONGEST_ITEM = 60  # tokens from "(1)" to "(2)"
_CR, _LF, _TAB, _SPACE, _STAR, _COMMA, _COLON, _PERIOD, _QUESTION = map(ord, "\r\n\t *,:.?")
_OPEN, _CLOSE, _OPEN_SQUARE, _CLOSE_SQUARE, _ZERO, _NINE, _A = map(ord, "()[]09a")
_BULLETS = tuple(map(ord, "•·▪●◦‣■►➢\uf0b7\uf0a7*#"))
_LINE_BULLETS = tuple(map(ord, "-–—>+☐□☑☒"))  # within a line these are dashes, signs and check boxes
_CLOSING, _OPENING = (TextBatch([marks]).code_points for marks in (".!?…。)]%\"'”’+*", "([\"'“‘¿¡?"))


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
    text = batch.code_points
    roles = _ROLES[_LISTED.find(tokens.words)] | (_NUMBER * tokens.words.is_number).astype(np.int16)
    boundary = tokens.gap.copy()
    columns = tokens.start, tokens.end, tokens.capitals, roles.take(tokens.word)
    _split_notes(text, batch.bounds, characters.character_table(text), tokens.bounds, *columns, boundary)
    return boundary


def find_sentences(batch: TextBatch, tokens: Tokens, boundary: NDArray[np.uint8]) -> Sentences:
    """A sentence takes in the quotes, brackets and final punctuation that touch it."""
    first = np.flatnonzero(boundary == SENTENCE).astype(np.int32)
    after = np.append(first, len(boundary))[1:].astype(np.int32)
    note, start, end = row_of(tokens.bounds)[first], tokens.start[first], tokens.end[after - 1]
    origin, text = batch.bounds[note], batch.code_points
    _widen(text, origin, end, batch.bounds[note + 1] - origin, 1, _CLOSING)
    _widen(text, origin, start, np.where(np.diff(note, prepend=-1), 0, np.roll(end, 1)).astype(np.int64), -1, _OPENING)
    return Sentences(note, start, end, first, after)


@njit(cache=True, nogil=True)
def _widen(
    text: NDArray[np.uint32],
    origin: NDArray[np.int64],
    edge: NDArray[np.int32],
    limit: NDArray[np.int64],
    step: int,
    marks: NDArray[np.uint32],
) -> None:
    for index in range(len(edge)):
        while edge[index] != limit[index] and text[origin[index] + edge[index] + min(step, 0)] in marks:
            edge[index] += step


class _Note(NamedTuple):
    text: NDArray[np.uint32]
    start: NDArray[np.int32]
    end: NDArray[np.int32]
    capitals: NDArray[np.uint8]
    role: NDArray[np.int16]
    boundary: NDArray[np.uint8]


class _Separator(NamedTuple):
    """What stands between two tokens."""

    level: int  # of its marks, periods and line breaks aside
    periods: int
    line_breaks: int
    line_end: int  # where the first line break is
    line_start: int  # where the last one ends
    blanks: int  # its longest run of spaces; a tab is such a run
    brackets: int  # opened less closed


@njit(cache=True, nogil=True)
def _split_notes(
    text: NDArray[np.uint32],
    text_bounds: NDArray[np.int64],
    table: NDArray[np.uint32],
    bounds: NDArray[np.int64],
    start: NDArray[np.int32],
    end: NDArray[np.int32],
    capitals: NDArray[np.uint8],
    role: NDArray[np.int16],
    boundary: NDArray[np.uint8],
) -> None:
    for index in range(len(bounds) - 1):
        its = slice(bounds[index], bounds[index + 1])
        its_text = text[text_bounds[index] : text_bounds[index + 1]]
        _split(_Note(its_text, start[its], end[its], capitals[its], role[its], boundary[its]), table)


@njit(cache=True, nogil=True)
def _split(note: _Note, table: NDArray[np.uint32]) -> None:
    text, start, end, _, role, boundary = note
    line_start = line_before = opening = brackets = last_number = 0
    item, justified = -2, False
    for token in range(len(start)):
        since = end[token - 1] if token else 0
        is_short = end[token] - start[token] <= 2 and end[token] < len(text)
        may_be_item = is_short and (text[end[token]] == _CLOSE or text[end[token]] == _PERIOD)
        if start[token] == since + 1 and text[since] == _SPACE and token and not may_be_item:
            continue
        between = _read_separator(text, table, since, start[token])
        brackets = max(brackets + between.brackets, 0)
        level = between.level
        if token == 0:
            level = SENTENCE
        elif token == item + 1 and between.line_breaks < 2:
            level = PAUSE
        elif between.periods and level < SENTENCE:
            ends = between.periods > 1 or between.line_breaks > 1 or _period_ends(note, token, opening, between)
            level = SENTENCE if ends else max(level, HYPHEN)
        elif between.line_breaks and level < SENTENCE:
            length = between.line_end - line_start
            width = max(line_before, _line_length(text, table, between.line_start))
            level = level if _is_wrap(note, token, opening, between, length, width) else SENTENCE
        elif between.blanks > 1 and level == SPACE:
            justified |= _dangles(note, token - 1, _DANGLING) and boundary[token - 1] < CLAUSE
            level = _level_of_blanks(note, token, opening, between.blanks, justified)
        if between.line_breaks:
            line_before = between.line_end - line_start if between.line_breaks == 1 else 0
            line_start = between.line_start
            justified = line_before >= _NARROWEST_WRAP and line_before == _line_length(text, table, line_start)
        number = _item_number(note, token, level, between, brackets, last_number) if may_be_item else 0
        if number:
            level, item, last_number = SENTENCE, token, number
        if level == SENTENCE:
            opening, brackets = token + (item == token), max(between.brackets, 0)
        boundary[token] = level


@njit(cache=True, nogil=True)
def _read_separator(text: NDArray[np.uint32], table: NDArray[np.uint32], since: int, until: int) -> _Separator:
    level = periods = line_breaks = line_end = line_start = run = blanks = brackets = 0
    at, begins_line = since, False
    while at < until:
        code = text[at]
        entry = table[code]
        follows_blank = run > 0 or begins_line
        if entry == characters.BLANK:
            run += 2 if code == _TAB else 1
            blanks = max(blanks, run)
            at += 1
            continue
        if entry == characters.LINE_BREAK:
            line_end = line_end if line_breaks else at
            at += code == _CR and at + 1 < until and text[at + 1] == _LF
            line_breaks, line_start = line_breaks + 1, at + 1
        elif entry == characters.PERIOD:
            periods += 1
        elif code == _QUESTION and (follows_blank or text[at - 1] == _OPEN or (at == since and at + 1 == until)):
            level = max(level, PAUSE)  # "for ?pneumonia"
        elif (
            entry == characters.SENTENCE_END
            or (code in _BULLETS and (begins_line or (run > 0 and not is_digit(text[min(at + 1, len(text) - 1)]))))
            or (code in _LINE_BULLETS and (begins_line or (run > 1 and code < 128 and at + 2 == until and periods)))
        ):
            level = SENTENCE
        elif entry == characters.CLAUSE_END:
            level = max(level, CLAUSE)
        elif entry == characters.JOINER:
            level = max(level, HYPHEN if at == since else PAUSE)
        elif code == _OPEN_SQUARE and placeholder_end(text, at, until) > at:
            level, at = max(level, PAUSE), placeholder_end(text, at, until)
        else:
            is_box = begins_line and code == _OPEN_SQUARE
            level = max(level, SENTENCE if is_box else PARENTHESIS if code == _OPEN else PAUSE)
            brackets += 1 if code == _OPEN else -1 if code == _CLOSE else 0
            periods = 0 if code == _COMMA else periods  # "p.o., then"
        at, run, begins_line = at + 1, 0, entry == characters.LINE_BREAK
    return _Separator(level, periods, line_breaks, line_end, line_start, blanks, brackets)


@njit(cache=True, nogil=True)
def _period_ends(note: _Note, token: int, opening: int, between: _Separator) -> bool:
    """Whether the period before this token ends the sentence that began at `opening`."""
    text, start, end, _, role, boundary = note
    word, case = token - 1, _case(note, token)
    if text[start[token] - 1] == _PERIOD and is_digit(text[start[token]]):  # "3.5", " .5" and "q.4h"
        if start[token] > end[word] + 1 or is_digit(text[end[word] - 1]) or end[word] - start[word] == 1:
            return False
    if text[end[word]] != _PERIOD or (
        between.level > HYPHEN and text[end[word] + 1] == _SPACE and between.level != PAUSE
    ):
        return between.level != CLAUSE
    is_letter = end[word] - start[word] == 1 and not role[word] & _NUMBER
    is_dotted = boundary[word] == HYPHEN and text[start[word] - 1] == _PERIOD and not role[word] & _NUMBER
    if is_letter and start[token] == end[word] + 1 and (end[token] - start[token] == 1 or case != _CAPITALIZED):
        return False  # inside "b.i.d."
    if between.level == CLAUSE and not between.line_breaks:
        return False
    if (
        role[token] & _OPENER
        and case != _LOWER_CASE
        and not (role[word] & _TITLE and _case(note, word) == _CAPITALIZED)
    ):
        return True
    if role[word] & _TITLE and (_case(note, word) != _IN_CAPITALS or case == _IN_CAPITALS):
        return (
            case == _IN_CAPITALS and end[word] - start[word] == 2 and text[start[word]] == ord("M") and word > opening
        )
    if role[word] & _LEADING:
        return between.line_breaks > 0 and case == _CAPITALIZED
    if is_letter and boundary[word] != HYPHEN and not (word and role[word - 1] & (_LABELLED | _NUMBER)):
        return between.line_breaks > 0 and case == _CAPITALIZED  # an initial: "C. DIFF"
    if is_dotted or role[word] & _TRAILING or (is_letter and boundary[word] != HYPHEN):
        if case == _LOWER_CASE and _case(note, opening) == _LOWER_CASE:  # this writer uses no capitals
            return (bool(role[token] & _OPENER) and word > opening) or between.line_breaks > 0
        return (case == _CAPITALIZED and word > opening) or (case != _LOWER_CASE and between.line_breaks > 0)
    return True


@njit(cache=True, nogil=True)
def _is_wrap(note: _Note, token: int, opening: int, between: _Separator, length: int, width: int) -> bool:
    """Whether the line before this token, of this `length`, only ran out of room. `width` is its neighbors'."""
    text, start, end, _, role, boundary = note
    word, case = token - 1, _case(note, token)
    last_mark = text[end[word]]
    if between.line_breaks > 1:  # double-spaced text
        return between.line_breaks == 2 and case == _LOWER_CASE and _dangles(note, word, _DANGLING)
    if _dangles(note, word, _DANGLING) and boundary[word] < CLAUSE:
        return True
    if last_mark == _COLON or (case != _LOWER_CASE and end[token] < len(text) and text[end[token]] == _COLON):
        return False
    if last_mark == _COMMA or (role[token] & _CONJUNCTION and case != _CAPITALIZED):
        return True
    needed = length + 1 + end[token] - start[token]
    is_full = needed >= _NARROWEST_WRAP and length <= _WIDEST_WRAP and 5 * needed >= 4 * min(width, 80)
    if _dangles(note, word, _MAY_DANGLE) and boundary[word] < CLAUSE:
        if is_full or (case != _CAPITALIZED and not (role[word] & _ANSWER and needed < _NARROWEST_PROSE)):
            return True
    if case == _LOWER_CASE and _case(note, opening) != _LOWER_CASE:  # this writer begins sentences with a capital
        return needed >= _NARROWEST_PROSE and 5 * needed >= 3 * min(width, 80)
    return is_full and case != _CAPITALIZED


@njit(cache=True, nogil=True)
def _level_of_blanks(note: _Note, token: int, opening: int, blanks: int, justified: bool) -> int:
    """A run of spaces is a lost line break, the gap before a form's answer, or only padding."""
    text, start, end, _, role, boundary = note
    word, case = token - 1, _case(note, token)
    follows_answer = role[word] & _ANSWER and boundary[word] == CLAUSE
    if justified or (_dangles(note, word, _MAY_DANGLE) and not follows_answer) or role[token] & _CONJUNCTION:
        return SPACE
    stands_alone = end[token] + 1 >= len(text) or text[end[token]] != _SPACE or text[end[token] + 1] == _SPACE
    if role[token] & _ANSWER and stands_alone and not follows_answer:
        return CLAUSE
    if case == _LOWER_CASE or case == _NO_LETTERS:
        return SENTENCE if case == _case(note, opening) or (blanks > 2 and case == _LOWER_CASE) else SPACE
    return SENTENCE


@njit(cache=True, nogil=True)
def _item_number(note: _Note, token: int, level: int, between: _Separator, brackets: int, last_number: int) -> int:
    """Its place in a list if this token is the "2" of "2)" or "2.", or the "b" of "b)". Otherwise 0."""
    text, start, end, _, role, _ = note
    number, in_brackets = _ordinal(note, token), start[token] > 0 and text[start[token] - 1] == _OPEN
    if not number or token + 1 == len(start) or level == HYPHEN:
        return 0
    begins = level == SENTENCE or between.line_breaks > 0
    if text[end[token]] == _PERIOD:
        is_tight = start[token + 1] == end[token] + 1
        if is_tight and (is_digit(text[start[token + 1]]) or not role[token] & _NUMBER):
            return 0
        if not role[token] & _NUMBER:  # "A. fib" and "C. diff" are no items
            return number if begins and number in (1, last_number + 1) and _case(note, token + 1) == _CAPITALIZED else 0
    elif brackets > in_brackets and not begins:  # "(type 2)"
        return 0
    elif not in_brackets and not (token and role[token - 1] & _LABELLED and not begins):
        return number
    if level == SENTENCE:
        return number
    if not begins and (role[token - 1] & _LABELLED or _dangles(note, token - 1, _DANGLING | _MAY_DANGLE)):
        return 0
    if number == 1:
        for later in range(token + 2, min(token + _LONGEST_ITEM, len(start) - 1)):
            if _ordinal(note, later) == 2 and text[end[later]] == text[end[token]] and start[later + 1] > end[later]:
                return (
                    number if level == CLAUSE or begins or in_brackets or _case(note, token + 1) != _NO_LETTERS else 0
                )
    return number if number == last_number + 1 and number > 1 else 0


@njit(cache=True, nogil=True)
def _ordinal(note: _Note, token: int) -> int:
    """2 for "2" and for "b"; 0 for a token that cannot number an item."""
    first, length = np.int64(note.text[note.start[token]]), note.end[token] - note.start[token]
    if note.role[token] & _NUMBER and length <= 2:
        return first - _ZERO if length == 1 else 10 * (first - _ZERO) + note.text[note.start[token] + 1] - _ZERO
    letter = (first | 0x20) - _A + 1
    return letter if length == 1 and 1 <= letter <= 10 else 0


@njit(cache=True, nogil=True)
def _dangles(note: _Note, token: int, role: int) -> bool:
    """Whether the token has this role, with no mark after it. "OR" and "A" have none among lower-case words."""
    is_short_form = _case(note, token) == _IN_CAPITALS and token > 0 and _case(note, token - 1) != _IN_CAPITALS
    return bool(note.role[token] & role) and note.text[note.end[token]] <= _SPACE and not is_short_form


@njit(cache=True, nogil=True)
def _case(note: _Note, token: int) -> int:
    if is_digit(note.text[note.start[token]]):
        return _NO_LETTERS
    capitals = note.capitals[token]
    if capitals == 0:
        return _LOWER_CASE
    return _CAPITALIZED if capitals == 1 and note.end[token] - note.start[token] > 1 else _IN_CAPITALS


@njit(cache=True, nogil=True)
def _line_length(text: NDArray[np.uint32], table: NDArray[np.uint32], start: int) -> int:
    at = start
    while at < min(len(text), start + _WIDEST_WRAP + 1) and table[text[at]] != characters.LINE_BREAK:
        at += 1
    return at - start
