"""One pass over the notes that lists each phrase that looks like a header, with how it is set."""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from msc_lib.sections.headers import LONGEST_HEADER
from msc_lib.sections.lexicon import FIELD, PROSE, SECTION, UNKNOWN, Columns
from msc_lib.sections.lines import BULLET, NUMBER, PLAIN, UNDERLINE, ends_open, is_underline, read_line, read_mark
from msc_lib.sections.openings import AFTER_HEADER, LINE, MID_SENTENCE, SENTENCE, next_colon, next_cue, next_opening
from msc_lib.sections.phrases import (
    ACRONYM,
    CAPS,
    COLON,
    DASH,
    HYPHEN,
    LOWER,
    NOTHING,
    SPACE,
    STOP,
    TITLE,
    Phrase,
    find_kin,
    read_phrase,
)
from msc_lib.sections.result import ABSENT
from msc_lib.sections.scanning import Text, after_blanks, after_line_break, is_digit, is_small
from msc_lib.text.characters import ACCENT, BLANK, CAPITAL
from msc_lib.text.compiled import njit

CANDIDATE = np.dtype(
    [
        ("key", np.uint64),
        *((offset, np.int64) for offset in ("start", "header_start", "header_end", "content", "line_end")),
        *((name, np.int32) for name in ("note", "entry", "kin", "indent", "words")),
        *((name, np.int8) for name in ("place", "ending", "case", "mark")),
        ("after_blank", np.bool_),  # the line before is empty, or there is none
    ],
    align=True,
)
_STAR, _COLON, _BOM = map(ord, "*:\ufeff")
_BEFORE_COLON = 35  # every word this near to a colon is tried, so that run-on text in lower case is read too
_WRAPPED_LINE = 45  # a shorter line was ended on purpose


class Line(NamedTuple):
    first: int  # its first character that is not blank
    end: int
    next: int
    indent: int
    mark: int
    after_blank: bool
    is_wrapped: bool  # the line before may have been broken within a sentence


@register_jitable
def _could_be_header(phrase: Phrase, role: int, place: int, mark: int, alone: bool, opens_sentence: bool) -> bool:
    """`role` is the phrase's own or, for an unknown one, its kin's."""
    known, ending, case = phrase.entry != ABSENT, phrase.ending, phrase.case
    if not known:
        if role == PROSE and case != CAPS:
            return False
        if place != LINE:
            if place != SENTENCE:  # in `NKDA MEDICATIONS:`, the known end is the header
                return ending == COLON and case == CAPS and role == UNKNOWN and phrase.words == 1
            return ending == COLON and (case == CAPS or (case != LOWER and phrase.words <= 3))
        return ending == COLON or mark > BULLET or case == CAPS or (case == TITLE and (alone or ending == DASH))
    if ending == COLON:
        return place != MID_SENTENCE or case >= ACRONYM or (role == SECTION and (case == TITLE or phrase.words > 1))
    if role in (FIELD, PROSE):
        return False
    is_loud = role == SECTION and case == CAPS
    if place != LINE:
        is_dashed = ending == DASH and case != LOWER and place == SENTENCE
        return is_dashed or (is_loud and (ending == DASH or (opens_sentence and place == SENTENCE and ending == SPACE)))
    if ending == SPACE:
        return opens_sentence and (case == CAPS or (role == SECTION and (case == ACRONYM or phrase.words > 1)))
    if ending == HYPHEN:
        return case >= ACRONYM or (case == TITLE and role != SECTION)
    if ending == STOP:
        return is_loud if alone else case >= ACRONYM or (role == SECTION and case == TITLE)
    return True


@register_jitable
def _describe(
    text: Text, kinds: Text, line: Line, stop: int, at: int, place: int, phrase: Phrase, lexicon: Columns, row: np.void
) -> bool:
    """Fills `row`, and says whether the phrase could be a header or a label."""
    content = phrase.after
    while content < line.end and (kinds[content] == BLANK or text[content] in (_STAR, _COLON)):
        content += 1
    alone, mark = content == line.end, line.mark if place == LINE else PLAIN
    if (
        alone
        and place == LINE
        and mark in (PLAIN, NUMBER)
        and is_underline(text, kinds, line.next, stop, line.end - line.first)
    ):
        mark = UNDERLINE
    row["key"], row["entry"], row["kin"] = phrase.key, phrase.entry, phrase.entry
    row["start"], row["header_start"], row["header_end"] = line.first if place == LINE else at, at, phrase.end
    row["content"], row["line_end"], row["indent"] = content, line.end, line.indent
    row["place"], row["ending"], row["case"], row["mark"] = place, phrase.ending, phrase.case, mark
    row["words"], row["after_blank"] = phrase.words, line.after_blank and place == LINE

    if lexicon.corrected[phrase.entry] and phrase.ending == COLON and place != MID_SENTENCE:
        return True
    opens_sentence = content < stop and not is_small(kinds[content])
    opens_sentence |= row["after_blank"] and phrase.case >= ACRONYM and phrase.words > 1  # as `A/P off pressors` does
    if line.is_wrapped and place == LINE and phrase.ending == STOP:
        place = MID_SENTENCE
    could_be = _could_be_header(phrase, lexicon.role[phrase.entry], place, mark, alone, opens_sentence)
    if not could_be or phrase.entry != ABSENT:
        return could_be
    # Last, since it is slow, and can only speak against an unknown phrase.
    row["kin"] = find_kin(kinds, at, phrase.end, lexicon.hashes, lexicon.role)
    return _could_be_header(phrase, lexicon.role[row["kin"]], place, mark, alone, opens_sentence)


@njit(cache=True, nogil=True, _nrt=False)  # it allocates nothing, so its calls need not count references to arrays
def scan(text: Text, kinds: Text, bounds: NDArray[np.int64], lexicon: Columns, found: NDArray[np.void]) -> int:
    """Fills `found` with CANDIDATE rows, and says how many. Offsets count from the start of the batch."""
    count = 0
    for note in range(len(bounds) - 1):
        start, stop = bounds[note], bounds[note + 1]
        after_blank, is_wrapped, taken, colon, cue = True, False, start, start - 1, start - 1
        while start < stop:
            end, has_words = read_line(kinds, start, stop)
            first = after_blanks(kinds, start + (text[start] == _BOM), end)
            mark, at = read_mark(text, kinds, first, end)
            line = Line(first, end, after_line_break(text, end, stop), first - start, mark, after_blank, is_wrapped)
            place = MID_SENTENCE if is_wrapped and mark == PLAIN and at < end and kinds[at] < CAPITAL else LINE
            if has_words and (at == end or at < taken):
                at, place = next_opening(text, kinds, max(first + 1, taken), end, stop)
            while at < end:
                may_wrap = place != LINE and end - start >= _WRAPPED_LINE
                phrase = read_phrase(text, kinds, at, stop, lexicon.hashes, lexicon.most_words, may_wrap)
                is_phrase = phrase.ending != NOTHING and (place == LINE or not is_digit(kinds[at]))
                if is_phrase and _describe(text, kinds, line, stop, at, place, phrase, lexicon, found[count]):
                    found[count]["note"], taken = note, found[count]["content"]
                    count += lexicon.role[phrase.entry] not in (FIELD, PROSE)
                    at, place = taken, AFTER_HEADER
                    if at < end and kinds[at] > ACCENT:
                        continue
                else:
                    at += 1
                if cue < at:
                    cue = next_cue(text, kinds, at, stop)
                if colon < at:
                    colon = next_colon(text, cue, stop)
                at = min(max(at, cue - LONGEST_HEADER - 2), end)
                at, place = next_opening(text, kinds, at, end, colon - _BEFORE_COLON)
            after_blank = not has_words
            is_wrapped = has_words and end - start >= _WRAPPED_LINE and taken < end and ends_open(text, kinds, end)
            start = line.next
    return count
