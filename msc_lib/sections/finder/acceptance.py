"""Step 2: finds how a note sets its main headers, and by that tells headers from form fields, list items and prose.

A `row` is one candidate, with the fields of `candidates.CANDIDATE`. The `lexicon` is the table of known headers,
`header_table.toml` with the site's corrections, held as arrays. `row["entry"]` is the candidate's index in the lexicon,
or ABSENT if it is not listed. `row["role"]` is what the lexicon says it is, or says of the entry most like it:

- SECTION opens a section, as `Allergies` does.
- DETAIL has a topic of its own but is usually a subsection, as `CBC` is.
- PART takes the topic of the section around it, as `Neck` does in an exam.
- FIELD labels a value in a form, as `Date of birth` does.
- PROSE is a word of a sentence, as `showed` is.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msc_lib.sections.finder.lexicon import DETAIL, FIELD, PART, PROSE, SECTION
from msc_lib.sections.finder.lines import (
    BULLET,
    EMPHASIS,
    HASH,
    LINE_START,
    MARKUPS,
    NUMBER,
    PLAIN,
    SENTENCE_START,
    UNDERLINE,
    after_blanks,
    after_line_break,
    has_words,
    line_end,
    next_colon,
)
from msc_lib.sections.finder.phrases import ACRONYM, CAPS, END_COLON, END_DASH, END_LINE, LOWER, TITLE
from msc_lib.sections.result import ABSENT
from msc_lib.sections.topics import OTHER, TOPIC_NAMES
from msc_lib.text.characters import AFTER_ITEM_NUMBER, FOLDED, Text, is_digit
from msc_lib.text.compiled import compiled

# A candidate's style beside the note's main one. SIMILAR differs only in spacing, or is no less prominent.
MAIN, SIMILAR, WEAKER = range(3)
# What stands between the last header and a candidate.
NO_HEADER_YET, NO_TEXT_YET, SOME_TEXT = range(3)
_ASSESSMENT = TOPIC_NAMES.index("assessment")
_OPENS_SOAP = (TOPIC_NAMES.index("history_of_present_illness"), TOPIC_NAMES.index("physical_exam"))
_TOPICS_OF_A_TEMPLATE = 7
_LONGEST_VALUE = 30  # characters, of a form field
_P_FOR_PULSE = ord("p")  # in a SOAP note `P:` is the plan, but `P: 72` is the pulse
_TALLY = np.dtype([("votes", np.int64), ("topics", np.int64)])
_TOPIC_BITS = 62  # a set of topics is the bits of an int64; if a site has more topics, some share a bit


class Refusal(IntEnum):
    """Why a candidate is no header. `outline.explain` shows these names."""

    NONE = 0
    LETTER_OUTSIDE_A_SOAP_NOTE = 1
    FIELD_OF_THE_LETTERHEAD = 2
    LABEL_OF_A_VALUE = 3
    ITEM_OF_A_LIST = 4
    CONTENT_OF_THE_HEADER_ABOVE = 5
    PART_OF_A_SENTENCE = 6
    NO_COLON_AND_NOT_SET_LIKE_A_HEADER = 7
    TITLE_OF_THE_NOTE = 8


class Style(NamedTuple):
    """How most of a note's top-level headers are set."""

    inline: bool  # within lines, as in run-on text
    case: int
    markup: int
    indent: int
    after_blank: bool
    alone: bool  # on a line of their own
    bare: bool  # with no colon
    bare_lines: int  # how many known headers, of any style, fill a line with no colon
    is_template: bool  # so many topics have this style that the note follows a template
    is_soap: bool  # two different headers are mere letters, as `S:` and `O:` are
    repeats_soap: bool  # it has several `A:`, one for each problem
    forms: int  # one bit for each form that it follows


def new_tally() -> NDArray[np.void]:
    """Room for `judge` to count in: for each style its votes, and one bit for each topic that is set in it."""
    return np.empty(2 * MARKUPS * 4, _TALLY)


@compiled()
def judge(text: Text, rows: NDArray[np.void], note_end: int, tally: NDArray[np.void]) -> Style:
    """Fills in `style`, `before` and `refusal` for the candidates of one note, and gives its main style."""
    main = _main_style(rows, tally)
    last_content = ABSENT
    for index in range(len(rows)):
        row = rows[index]
        row["style"], row["before"] = _compare(row, main), NO_HEADER_YET
        if last_content != ABSENT:
            row["before"] = SOME_TEXT if has_words(text, last_content, row["start"]) else NO_TEXT_YET
        following = rows[index + 1]["start"] if index + 1 < len(rows) else note_end
        before_section = index + 1 < len(rows) and is_known_section(rows[index + 1])
        row["heading_of"] &= main.forms
        row["names_problem"] = main.repeats_soap and before_section and _names_problem(text, row, rows[index + 1])
        row["refusal"] = _refusal(text, row, main, following, before_section, note_end).value
        if not row["refusal"]:
            last_content = row["content"]
    return main


@compiled()
def _names_problem(text: Text, row: np.void, following: np.void) -> bool:
    """As `#2 Sepsis` does above `O:`, in a note that gives each problem its own `O:`, `A:` and `P:`."""
    if row["place"] != LINE_START or is_soap_letter(row) or not is_soap_letter(following):
        return False
    return following["topic"] in _OPENS_SOAP and not has_words(text, row["content"], following["start"])


@compiled()
def _refusal(text: Text, row: np.void, main: Style, following: int, before_section: bool, note_end: int) -> Refusal:
    """`following` is where the next candidate starts, and `before_section` says that it is a known section header."""
    role, style, at = row["role"], row["style"], row["content"]
    is_corrected = row["corrected"] and row["ending"] == END_COLON
    if is_corrected or row["names_problem"] or (row["heading_of"] and role != SECTION):
        return Refusal.NONE
    if role == FIELD and row["entry"] != ABSENT:
        return Refusal.LABEL_OF_A_VALUE
    value = min(row["line_end"], following) - at  # how long the text after it on its line is
    is_short, is_number = 0 < value < _LONGEST_VALUE, value > 0 and is_digit(text.classes[at])
    if row["header_end"] - row["header_start"] == 1:
        if not (main.is_soap or row["heading_of"]):  # `A:` is a specimen or an answer
            return Refusal.LETTER_OUTSIDE_A_SOAP_NOTE
        has_two_digits = at + 1 < row["line_end"] and is_digit(text.classes[at]) and is_digit(text.classes[at + 1])
        may_be_pulse = text.classes[row["header_start"]] & FOLDED == _P_FOR_PULSE
        if has_two_digits and (is_short or may_be_pulse):  # `S:130`, `P: 72, ...`
            return Refusal.LABEL_OF_A_VALUE
    is_first, known = row["before"] == NO_HEADER_YET, row["entry"] != ABSENT
    is_plain_label = not known and role != SECTION and row["case"] == TITLE and not row["after_blank"]
    in_letterhead = is_first and value > 0 and not main.inline and (style == WEAKER or is_plain_label)
    if in_letterhead and role != PART and ((is_short and role != SECTION) or not row["after_blank"]):
        return Refusal.FIELD_OF_THE_LETTERHEAD
    is_only_bare_line = row["ending"] == END_LINE and row["markup"] == PLAIN and main.bare_lines <= known
    if is_first and is_only_bare_line and role != SECTION:  # `Respiratory Care` above a paragraph
        return Refusal.TITLE_OF_THE_NOTE
    has_content = has_words(text, at, following)
    below, below_end = _line_below(text, row, note_end)
    if known:
        is_above_field = next_colon(text, below, below_end) < below_end  # the next line is like `Tube size: 8`
        return _refusal_if_known(row, main, is_number, has_content, is_above_field)
    is_bare_title = before_section and not has_content and row["ending"] == END_LINE
    is_like_title = role == FIELD or (role == SECTION and row["topic"] == OTHER)  # `SICU NURSING NOTE`
    if is_first and (is_bare_title or (is_like_title and value == 0)):
        return Refusal.TITLE_OF_THE_NOTE
    if is_plain_label and _is_measurement(text, below, below_end):
        return Refusal.LABEL_OF_A_VALUE
    # `TOTAL RECORDING TIME: 7 hours` is a section where it stands between others, and is set as they are.
    is_mere_value = is_short and (is_first or row["case"] != CAPS)
    if role == FIELD and (is_mere_value or style != MAIN or not row["after_blank"]):
        return Refusal.LABEL_OF_A_VALUE
    if row["ending"] == END_COLON:
        return _refusal_if_unknown(row, is_short, is_number)
    return _refusal_if_unknown_without_colon(row, main, has_content)


@compiled()
def _line_below(text: Text, row: np.void, note_end: int) -> tuple[int, int]:
    """The start of the next line if `row` is alone on its own: a form puts a value or a group's first field there."""
    if row["content"] != row["line_end"]:
        return note_end, note_end
    start = after_blanks(text, after_line_break(text, row["line_end"], note_end), note_end)
    return start, line_end(text, start, min(start + _LONGEST_VALUE, note_end))


@compiled()
def _is_measurement(text: Text, start: int, end: int) -> bool:
    """A short line that opens with a number, as `4.2 mEq/L` does, and not with a list's `1.` or `1)`."""
    at = start
    while at < end and is_digit(text.classes[at]):
        at += 1
    is_item = at + 1 < end and text.codes[at] in AFTER_ITEM_NUMBER and not is_digit(text.classes[at + 1])
    return at > start and end - start < _LONGEST_VALUE and not is_item


@compiled()
def _accept_if(is_header: bool, otherwise: Refusal) -> Refusal:
    return Refusal.NONE if is_header else otherwise


@compiled()
def _is_heading_markup(markup: int) -> bool:
    """Emphasis, an underline or `#`, which writers put on headings. A bullet or a number may be a list's."""
    return markup >= EMPHASIS


@compiled()
def _refusal_if_known(row: np.void, main: Style, is_number: bool, has_content: bool, is_above_field: bool) -> Refusal:
    role, style, case, after_blank = row["role"], row["style"], row["case"], row["after_blank"]
    if row["ending"] == END_COLON or _is_heading_markup(row["markup"]):
        return Refusal.NONE
    if row["markup"] != PLAIN and style == WEAKER:  # `2. Allergies` is an item, and `2. Neuro - alert` a header
        return _accept_if(row["ending"] == END_DASH and role == PART, Refusal.ITEM_OF_A_LIST)
    if role == SECTION:
        if row["before"] == NO_TEXT_YET and style != MAIN and not after_blank and case in (LOWER, TITLE):
            return Refusal.CONTENT_OF_THE_HEADER_ABOVE  # `Anesthesia` under `Allergies:`
        return _accept_if(case != LOWER or after_blank or main.case == LOWER, Refusal.PART_OF_A_SENTENCE)
    if row["ending"] == END_LINE:
        if is_above_field and case == TITLE and style != WEAKER:  # `Airway` above `Tube size: 8`
            return Refusal.NONE
        is_set_off = after_blank or case == CAPS or (style == MAIN and main.bare)
        opens_text = has_content or (role == DETAIL and row["before"] == SOME_TEXT)
        return _accept_if(is_set_off and opens_text, Refusal.NO_COLON_AND_NOT_SET_LIKE_A_HEADER)
    return _accept_if(not is_number or (row["ending"] == END_DASH and role == DETAIL), Refusal.LABEL_OF_A_VALUE)


@compiled()
def _refusal_if_unknown(row: np.void, is_short: bool, is_number: bool) -> Refusal:
    role, case = row["role"], row["case"]
    if row["place"] != LINE_START:
        return _accept_if(not is_number and (role in (SECTION, DETAIL, PART) or case == CAPS), Refusal.LABEL_OF_A_VALUE)
    if role == SECTION or row["markup"] >= HASH or (row["style"] == MAIN and row["after_blank"] and case == CAPS):
        return _accept_if(case != LOWER or row["words"] <= 4, Refusal.PART_OF_A_SENTENCE)
    stands_out = row["style"] == MAIN and (row["after_blank"] or case == CAPS) and row["before"] == SOME_TEXT
    if is_short and (is_number or not (role == PART or stands_out)):
        return Refusal.LABEL_OF_A_VALUE
    return _accept_if(row["words"] <= (3 if case == LOWER else 6), Refusal.PART_OF_A_SENTENCE)


@compiled()
def _refusal_if_unknown_without_colon(row: np.void, main: Style, has_content: bool) -> Refusal:
    role, style, markup = row["role"], row["style"], row["markup"]
    if row["words"] > 7 or role == PROSE:
        return Refusal.PART_OF_A_SENTENCE
    if markup == BULLET:
        return Refusal.ITEM_OF_A_LIST
    if _is_heading_markup(markup):
        return _accept_if(row["ending"] == END_LINE or markup >= HASH, Refusal.PART_OF_A_SENTENCE)
    if row["before"] == NO_TEXT_YET and not row["after_blank"]:
        return Refusal.CONTENT_OF_THE_HEADER_ABOVE
    is_set_off = row["after_blank"] or (role == SECTION and not main.after_blank)
    is_likely = (style == MAIN and main.bare) or (role == SECTION and row["case"] == CAPS and style != WEAKER)
    opens_text = has_content or role == SECTION
    return _accept_if(is_set_off and is_likely and opens_text, Refusal.NO_COLON_AND_NOT_SET_LIKE_A_HEADER)


@compiled()
def is_soap_letter(row: np.void) -> bool:
    """Whether it opens a section and each word is one letter, as in `S:` and `A/P:`."""
    return is_known_section(row) and bool(row["header_end"] - row["header_start"] == 2 * row["words"] - 1)


@compiled()
def is_known_section(row: np.void) -> bool:
    return bool(row["entry"] != ABSENT and row["role"] == SECTION)


@compiled()
def _style_number(row: np.void, case: int) -> int:
    """One number for each combination of place, markup and case. The more prominent is lower, and wins a tie."""
    return int(((row["place"] != LINE_START) * MARKUPS + row["markup"]) * 4 + CAPS - case)


@compiled()
def _main_style(rows: NDArray[np.void], tally: NDArray[np.void]) -> Style:
    """The one with the most different topics, since a subsection's style may well be the most frequent."""
    for style in tally:
        style["topics"] = style["votes"] = 0
    per_topic = 3 * len(rows) + 1  # so that one more topic outweighs any number of headers
    letters, is_soap, last_sign = ABSENT, False, ABSENT
    assessments = signs = forms = 0
    for row in rows:
        topic = 1 << (row["topic"] % _TOPIC_BITS) if is_known_section(row) else 0
        for case in (CAPS, TITLE, LOWER):
            if row["case"] == case or (row["case"] == ACRONYM and case != LOWER):
                style = tally[_style_number(row, case)]
                style["votes"] += per_topic * (topic & ~style["topics"] != 0) + 2 + (row["place"] == LINE_START)
                style["topics"] |= topic
        if row["sign_of"] and row["entry"] != last_sign:
            forms, signs, last_sign = forms | (signs & row["sign_of"]), signs | row["sign_of"], row["entry"]
        if is_soap_letter(row) and row["place"] >= SENTENCE_START:
            assessments += row["topic"] == _ASSESSMENT
            is_soap, letters = is_soap or (letters != ABSENT and letters != row["entry"]), row["entry"]
    best = 0
    for number in range(len(tally)):
        if tally[number]["votes"] > tally[best]["votes"]:
            best = number
    case = CAPS - best % 4
    members = after_blank = alone = bare = bare_lines = indent = 0
    for row in rows:
        is_member = _style_number(row, case) == best and row["case"] in (case, ACRONYM)
        bare_lines += row["ending"] == END_LINE and row["entry"] != ABSENT
        if is_member and (is_known_section(row) or not tally[best]["topics"]):
            members += 1
            after_blank += row["after_blank"]
            alone += row["content"] == row["line_end"]
            bare += row["ending"] != END_COLON and row["entry"] != ABSENT
            indent = max(indent, row["indent"])
    return Style(
        inline=best >= MARKUPS * 4,
        case=case,
        markup=best // 4 % MARKUPS,
        indent=indent,
        after_blank=after_blank > 0.6 * members,
        alone=alone > 0.8 * members > 2,
        bare=bare > 0.4 * members or (bare > 1 and bare > 0.2 * members),
        bare_lines=bare_lines,
        is_template=tally[best]["votes"] >= _TOPICS_OF_A_TEMPLATE * per_topic,
        is_soap=is_soap,
        repeats_soap=is_soap and assessments > 1,
        forms=forms,
    )


@compiled()
def _compare(row: np.void, main: Style) -> int:
    """MAIN, SIMILAR or WEAKER. A markup from HASH up is a Markdown heading: `#`, then `##`, then `###`."""
    markup, case = row["markup"], row["case"]
    if case in (LOWER, TITLE) and case < main.case:  # fewer capitals than the main style: LOWER < TITLE < CAPS
        return WEAKER
    if main.inline:
        return MAIN
    is_higher_heading = markup >= HASH and (main.markup > markup or main.markup in (EMPHASIS, UNDERLINE))
    is_plainer = _is_heading_markup(main.markup) and markup != main.markup and not is_higher_heading
    is_listed = main.markup == PLAIN and (markup in (BULLET, NUMBER) or markup >= HASH)
    if is_plainer or is_listed or row["indent"] > main.indent + 1:
        return WEAKER
    if row["place"] != LINE_START:
        return SIMILAR if main.case != TITLE and (case == LOWER) == (main.case == LOWER) else WEAKER
    if case == CAPS and main.case != CAPS:  # in a template, capitals are the writer's own subheadings
        return WEAKER if main.is_template else SIMILAR
    lacks_spacing = (main.after_blank and not row["after_blank"]) or (main.alone and row["content"] != row["line_end"])
    adds_colon = main.bare and main.alone and row["ending"] != END_LINE
    return SIMILAR if markup != main.markup or lacks_spacing or adds_colon else MAIN
