"""Step 1: one pass over a note lists each phrase that is shaped like a header, with its layout."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msc_lib.sections.finder import lines
from msc_lib.sections.finder.lexicon import FIELD, PROSE, SECTION, UNKNOWN, Columns
from msc_lib.sections.finder.lines import BULLET, EMPHASIS, LINE_START, MID_SENTENCE, NUMBER, PLAIN, SENTENCE_START
from msc_lib.sections.finder.phrases import (
    ACRONYM,
    CAPS,
    END_COLON,
    END_DASH,
    END_HYPHEN,
    END_NONE,
    END_PERIOD,
    END_SPACES,
    LOWER,
    TITLE,
    Phrase,
    nearest_entry,
    read_phrase,
)
from msc_lib.sections.headers import LONGEST_HEADER
from msc_lib.sections.result import ABSENT
from msc_lib.text import characters as chars
from msc_lib.text.characters import ACCENT, BLANK, CAPITAL, Text, is_digit, is_small
from msc_lib.text.compiled import compiled

# Offsets count from the start of the batch.
CANDIDATE = np.dtype(
    [
        ("key", np.uint64),
        *((offset, np.int64) for offset in ("start", "header_start", "header_end", "content", "line_end")),
        *((name, np.int32) for name in ("note", "entry", "indent", "words")),
        *((name, np.int32) for name in ("heading_of", "sign_of")),  # forms, if it is set as their labels are
        ("topic", np.int16),  # its entry's usual topic, or that of the entry that it is most like
        ("role", np.int8),  # likewise
        *((name, np.int8) for name in ("place", "ending", "case", "markup")),
        ("after_blank", np.bool_),  # the line before is empty, or there is none
        ("corrected", np.bool_),
        ("names_problem", np.bool_),  # `acceptance` fills this and the rest
        *((name, np.int8) for name in ("style", "before", "refusal")),
    ],
    align=True,
)
_QUESTION_MARK = ord("?")
_NEAR_A_COLON = 35  # every word this near to a colon is tried, so that run-on text in lower case is read too
_WRAPPED_LINE = 45  # a shorter line was ended on purpose
_FLATTENED_LINE = 200  # in a shorter line among others, runs of spaces are the columns of a table


class Line(NamedTuple):
    first: int  # its first character that is not blank
    end: int
    next: int  # where the next line starts
    note_end: int
    indent: int
    markup: int
    after_blank: bool
    is_wrapped: bool  # the line before may have been broken within a sentence


@compiled()
def _is_shaped_like_header(row: np.void, place: int, opens_sentence: bool) -> bool:
    """`opens_sentence` says that the text after it does not start in lower case."""
    role, ending, case, alone = row["role"], row["ending"], row["case"], row["content"] == row["line_end"]
    if row["entry"] == ABSENT:
        if role == PROSE and case != CAPS:
            return False
        if place == LINE_START:
            is_title = case == TITLE and (alone or ending == END_DASH)
            return bool(ending == END_COLON or row["markup"] > BULLET or case == CAPS or is_title)
        if place == SENTENCE_START:
            return bool(ending == END_COLON and (case == CAPS or (case != LOWER and row["words"] <= 3)))
        # In `NKDA MEDICATIONS:`, the known end alone is the header.
        return bool(ending == END_COLON and case == CAPS and role == UNKNOWN and row["words"] == 1)
    is_section = role == SECTION
    if ending == END_COLON:
        return bool(place != MID_SENTENCE or case >= ACRONYM or (is_section and (case == TITLE or row["words"] > 1)))
    if role in (FIELD, PROSE):
        return False
    is_section_in_caps = is_section and case == CAPS
    if place != LINE_START:
        if ending == END_DASH:
            return bool(is_section_in_caps or (case != LOWER and place == SENTENCE_START))
        return bool(is_section_in_caps and opens_sentence and place == SENTENCE_START and ending == END_SPACES)
    if ending == END_SPACES:
        is_set_off = case == CAPS or (case == ACRONYM and (is_section or row["after_blank"]))
        return bool(opens_sentence and (is_set_off or (is_section and row["words"] > 1)))
    if ending == END_HYPHEN:  # `Resp-clear`, but not `Follow-up was brief`
        return bool(case >= ACRONYM or (case == TITLE and not is_section))
    if ending == END_PERIOD:
        return bool(is_section_in_caps if alone else case >= ACRONYM or (is_section and case == TITLE))
    return True


@compiled()
def _describe(text: Text, line: Line, at: int, place: int, phrase: Phrase, lexicon: Columns, row: np.void) -> bool:
    """Fills `row`, and says whether the phrase could be a header or the label of a form field."""
    content = phrase.after
    while content < line.end and (text.classes[content] == BLANK or text.codes[content] in (chars.STAR, chars.COLON)):
        content += 1
    opens_line = place == LINE_START
    markup = line.markup if opens_line else PLAIN
    may_be_underlined = opens_line and content == line.end and markup in (PLAIN, NUMBER)
    if may_be_underlined and lines.is_underline(text, line.next, line.note_end, line.end - line.first):
        markup = lines.UNDERLINE
    row["key"], row["entry"] = phrase.key, phrase.entry
    entry = lexicon.entries[phrase.entry]
    row["role"], row["topic"], row["corrected"] = entry["role"], entry["topic"], entry["corrected"]
    fits_form = opens_line and TITLE <= phrase.case <= ACRONYM and markup in (PLAIN, EMPHASIS)
    fits_form &= phrase.end - at > 1 or not (content < line.end and is_digit(text.classes[content]))  # `R: 18`
    row["heading_of"], row["sign_of"] = entry["heading_of"] * fits_form, entry["sign_of"] * fits_form
    row["start"], row["header_start"], row["header_end"] = line.first if opens_line else at, at, phrase.end
    row["content"], row["line_end"], row["indent"] = content, line.end, line.indent
    row["place"], row["ending"], row["case"], row["markup"] = place, phrase.ending, phrase.case, markup
    row["words"], row["after_blank"] = phrase.words, line.after_blank and opens_line

    if row["corrected"] and phrase.ending == END_COLON and place != MID_SENTENCE:
        return True
    mark = text.codes[phrase.end] if phrase.end < line.end else chars.LF
    if mark == _QUESTION_MARK and phrase.ending == END_PERIOD:  # `PE? abscess?`
        return False
    if mark == chars.SEMICOLON and opens_line and phrase.entry != ABSENT and not line.is_wrapped:  # `resp; clear`
        row["ending"] = END_DASH
    opens_sentence = content < line.note_end and not is_small(text.classes[content])
    opens_sentence |= row["after_blank"] and phrase.case >= ACRONYM and phrase.words > 1  # as `A/P off pressors` does
    if line.is_wrapped and opens_line and phrase.ending == END_PERIOD:  # the last word of a wrapped sentence
        place = MID_SENTENCE
    is_shaped = _is_shaped_like_header(row, place, opens_sentence)
    if not is_shaped or phrase.entry != ABSENT:
        return is_shaped
    # This comes last because it is slow, and can only speak against an unknown phrase.
    nearest = lexicon.entries[nearest_entry(text, at, phrase.end, lexicon)]
    row["role"], row["topic"] = nearest["role"], nearest["topic"]
    return _is_shaped_like_header(row, place, opens_sentence)


@compiled(allocates=False)
def scan(text: Text, bounds: NDArray[np.int64], lexicon: Columns, found: NDArray[np.void]) -> int:
    """Fills `found` with CANDIDATE rows, and says how many.

    A label that the lexicon has, like `Sex:`, is skipped, unless a form has it.
    """
    count = 0
    for note in range(len(bounds) - 1):
        start, stop = bounds[note], bounds[note + 1]
        after_blank, is_wrapped = True, False
        taken = start  # the text before this belongs to a candidate
        restored = start  # the text before this has had its lost line breaks restored
        sign = colon = start - 1  # the next of each, looked for anew once it is passed
        while start < stop:
            end = lines.line_end(text, start, stop)
            is_whole_note = start == bounds[note] and not lines.has_words(text, end, stop)
            if start >= restored and (is_whole_note or end - start >= _FLATTENED_LINE):
                lines.restore_line_breaks(text, start, end)
                restored, end = end, lines.line_end(text, start, stop)
            has_words, is_long = lines.has_words(text, start, end), end - start >= _WRAPPED_LINE
            first = lines.after_blanks(text, start + (text.codes[start] == chars.BYTE_ORDER_MARK), end)
            markup, at = lines.read_markup(text, first, end)
            following = lines.after_line_break(text, end, stop)
            line = Line(first, end, following, stop, first - start, markup, after_blank, is_wrapped)
            goes_on = is_wrapped and markup == PLAIN and at < end and text.classes[at] < CAPITAL
            place = MID_SENTENCE if goes_on else LINE_START
            if has_words and (at == end or at < taken):
                at, place = lines.next_start(text, max(first + 1, taken), end, stop)
            while at < end:
                phrase = read_phrase(text, at, stop, lexicon, is_long)
                is_phrase = phrase.ending != END_NONE and (place == LINE_START or not is_digit(text.classes[at]))
                if is_phrase and _describe(text, line, at, place, phrase, lexicon, found[count]):
                    found[count]["note"], taken = note, found[count]["content"]
                    is_of_form = (found[count]["sign_of"] | found[count]["heading_of"]) != 0
                    count += phrase.entry == ABSENT or found[count]["role"] < FIELD or is_of_form
                    at, place = taken, lines.AFTER_HEADER
                    if at < end and text.classes[at] > ACCENT:
                        continue
                else:
                    at += 1
                if sign < at:
                    sign = lines.next_sign_of_header(text, at, stop)
                if colon < at:
                    colon = lines.next_colon(text, sign, stop)
                at = min(max(at, sign - LONGEST_HEADER - 2), end)
                at, place = lines.next_start(text, at, end, colon - _NEAR_A_COLON)
            after_blank = not has_words
            is_wrapped = has_words and is_long and taken < end and lines.ends_mid_sentence(text, end)
            start = following
    return count
