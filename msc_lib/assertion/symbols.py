"""Notes as cues read them: one symbol for each word, mark, mention and end of a sentence."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msc_lib.assertion import rules
from msc_lib.assertion.rules import END_OF_NOTE, LINE_END, OTHER_WORD, PARAGRAPH_END, PERIOD, Rules
from msc_lib.parsed import ParsedNotes
from msc_lib.sections.result import ABSENT
from msc_lib.text import characters
from msc_lib.text.compiled import compiled
from msc_lib.text.tokens import CLAUSE, HYPHEN, PAUSE, SENTENCE, SPACE

_SECTION = SENTENCE + 1
_CR, _LF, _OPEN_SQUARE = map(ord, "\r\n[")


class Symbols(NamedTuple):
    """A note's symbols have the end of a sentence on both sides, and END_OF_NOTE beyond that."""

    symbol: NDArray[np.int16]
    place: NDArray[np.int64]  # for each mention, where its symbol is


def read_symbols(
    notes: ParsedNotes, first: NDArray[np.integer], after: NDArray[np.integer], is_problem: NDArray[np.bool_], by: Rules
) -> Symbols:
    tokens, text = notes.tokens, notes.batch.code_points
    by_word = by.word_symbols.take(by.words.find(tokens.words))
    by_word[tokens.words.is_number] = rules.NUMBER
    # At most a symbol for each character, one more for each token (a sentence's end, a colon or a qualifier), and
    # three around each note.
    symbol = np.empty(len(text) + len(tokens.word) + 3 * len(notes.batch) + 1, np.int16)
    place = np.empty(len(first), np.int64)
    count = _write_notes(
        text, notes.batch.bounds, tokens.character_table, by.mark_symbols, by.qualifies,
        tokens.bounds, tokens.start, tokens.end, by_word.take(tokens.word), _with_sections(notes),
        first.astype(np.int64), after.astype(np.int64), np.ascontiguousarray(is_problem), symbol, place,
    )  # fmt: skip
    return Symbols(symbol[:count], place)


def _with_sections(notes: ParsedNotes) -> NDArray[np.uint8]:
    """The boundaries, with one more level for the first token of a top-level section."""
    if (sections := notes.sections) is None:
        return notes.boundary
    boundary, top = np.empty(len(notes.boundary) + 1, np.uint8), sections.parent == ABSENT
    boundary[:-1] = notes.boundary  # one more, for a last section that has no token
    boundary[notes.section_tokens.first[top]] = _SECTION
    return boundary


@compiled(allocates=False)
def _write_notes(
    texts: NDArray[np.uint32],
    text_bounds: NDArray[np.int64],
    table: NDArray[np.uint32],
    marks: NDArray[np.int16],
    qualifies: NDArray[np.bool_],
    bounds: NDArray[np.int64],
    start: NDArray[np.int32],
    end: NDArray[np.int32],
    word: NDArray[np.int16],
    boundary: NDArray[np.uint8],
    first: NDArray[np.int64],
    after: NDArray[np.int64],
    is_problem: NDArray[np.bool_],
    symbol: NDArray[np.int16],
    place: NDArray[np.int64],
) -> int:
    symbol[0] = END_OF_NOTE
    count, mention = 1, 0
    for note in range(len(bounds) - 1):
        text = texts[text_bounds[note] : text_bounds[note + 1]]
        symbol[count] = PARAGRAPH_END
        count, since = count + 1, 0
        for token in range(bounds[note], bounds[note + 1]):
            while mention < len(first) and after[mention] <= token:
                mention += 1
            in_mention = mention < len(first) and first[mention] <= token
            goes_on = in_mention and first[mention] < token
            level = boundary[token] if token > bounds[note] else PAUSE
            is_plain = level == SPACE or (level == HYPHEN and start[token] == since + 1)  # "r/o" reads as "r o"
            if not is_plain and not goes_on:
                count = _write_marks(text[: start[token]], table, marks, since, level, symbol, count)
                if word[token] == rules.NUMBER and symbol[count - 1] == PERIOD:  # "1. Fever. 2. Chills."
                    symbol[count - 1] = LINE_END
            since, own = end[token], word[token]
            if in_mention and not goes_on and level == PAUSE and qualifies[own] and after[mention] > token + 1:
                symbol[count], count = own, count + 1
            if in_mention:
                # A related term may hold a cue, as "flu vaccine" does. A problem's words are never cues.
                own = rules.PROBLEM if is_problem[mention] else rules.RELATED if own == OTHER_WORD else own
                if not goes_on:
                    place[mention] = count
                elif own == symbol[count - 1]:
                    continue
            symbol[count] = own
            count += 1
        count = _write_marks(text, table, marks, since, PAUSE, symbol, count)
        symbol[count], symbol[count + 1] = PARAGRAPH_END, END_OF_NOTE
        count += 2
    return count


@compiled()
def _write_marks(
    text: NDArray[np.uint32],
    table: NDArray[np.uint32],
    marks: NDArray[np.int16],
    since: int,
    level: int,
    symbol: NDArray[np.int16],
    count: int,
) -> int:
    """Writes the marks from `since` on, with the end of a sentence in its place. Gives the new count."""
    begin, ending, line_breaks, at, until = count, -1, 0, since, len(text)
    while at < until:
        code = text[at]
        entry = table[code]
        if code == _OPEN_SQUARE and characters.placeholder_end(text, at, until) > at:
            symbol[count], count, at = OTHER_WORD, count + 1, characters.placeholder_end(text, at, until)
        elif code < len(marks) and marks[code]:
            symbol[count], count = marks[code], count + 1
        line_breaks += entry == characters.LINE_BREAK and not (code == _LF and at > since and text[at - 1] == _CR)
        if ending < 0 and entry in (characters.LINE_BREAK, characters.PERIOD, characters.SENTENCE_END):
            ending = count
        at += 1
    if level == CLAUSE and count == begin:  # the blanks before a form's answer
        symbol[count], count = rules.COLON, count + 1
    if level < SENTENCE:
        return count
    kind = PARAGRAPH_END if level == _SECTION or line_breaks > 1 else LINE_END if line_breaks or ending < 0 else PERIOD
    if ending < 0:  # a list item within a line: its bracket or bullet comes after the end, and a colon before it
        ending = begin + (count > begin and symbol[begin] in (rules.COLON, rules.CLOSE))
    for moved in range(count, ending, -1):
        symbol[moved] = symbol[moved - 1]
    symbol[ending] = kind
    return count + 1
