"""Step 3: makes each header a top-level section, or a subsection of the one that is open."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msc_lib.sections.finder.acceptance import MAIN, NO_TEXT_YET, WEAKER, Style, is_known_section, is_soap_letter, judge
from msc_lib.sections.finder.lexicon import (
    ALWAYS,
    DETAIL,
    FIELD,
    IF_WEAKER,
    NEVER,
    PART,
    PARTS,
    SECTION,
    UNKNOWN,
    Columns,
)
from msc_lib.sections.finder.lines import LINE_START, PLAIN, has_words, paragraph_end
from msc_lib.sections.finder.phrases import ACRONYM, CAPS, END_COLON
from msc_lib.sections.result import ABSENT
from msc_lib.sections.topics import OTHER, TOPIC_NAMES
from msc_lib.text.characters import Text
from msc_lib.text.compiled import compiled

# Offsets count from the start of the batch, and `parent` from its first section.
FOUND = np.dtype(
    [
        *((offset, np.int64) for offset in ("start", "end", "header_start", "header_end", "content")),
        ("key", np.uint64),
        *((name, np.int32) for name in ("note", "entry", "parent")),
        ("topic", np.int16),  # as in `candidates.CANDIDATE`
        ("inherits", np.bool_),  # it takes its parent's topic
        ("stands_out", np.bool_),  # it is set as the top-level headers are
        ("is_part", np.bool_),
    ],
    align=True,
)
# Where a header goes. The last two are subsections.
TOP_LEVEL, OWN_TOPIC, PARENTS_TOPIC = range(3)
_LABELS_AHEAD = 25
_ANCILLARY_DATA, _DIAGNOSES, _EXAM, _COURSE, _SOCIAL_HISTORY, _PLAN = map(
    TOPIC_NAMES.index, ("ancillary_data", "diagnoses", "physical_exam", "course_of_care", "social_history", "plan")
)
# Writers organize these sections by problem or by day, under labels of their own.
_DISCUSSIONS = tuple(map(TOPIC_NAMES.index, ("assessment", "plan", "course_of_care")))
# These come before the discussion, so a label like `Imaging:` or `History of stroke:` in it is one of its items.
_HISTORIES = ("history_of_present_illness", "past_medical_history", "family_history", "social_history")
_BACKGROUND = tuple(map(TOPIC_NAMES.index, (*_HISTORIES, "allergies", "medications", "ancillary_data")))


class OpenSection(NamedTuple):
    """The top-level section so far."""

    topic: int
    number: int  # how many top-level headers came before it
    style: int
    is_part: bool  # as `Neuro:` is in a nursing note, with text of its own
    is_empty: bool
    has_subsections: bool
    opened_with_list: bool  # it has no text of its own before its first subsection
    ends_in_field: bool  # its last candidate, header or not, opened a line directly under another
    spaces_subsections: bool  # its last subsection stood after a blank line
    holds: NDArray[np.int8]  # its topic's row of `Columns.holds`


@compiled()
def _is_part(row: np.void) -> bool:
    """An organ system is a part of some section, and so is taken to be a header that is like no known one."""
    return bool(row["role"] != SECTION and row["role"] != DETAIL)


@compiled()
def _is_peer(row: np.void, top_row: np.void) -> bool:
    """Two known headers in capitals, each alone on its line, are of one rank even with no blank line between them."""
    are_alone = row["content"] == row["line_end"] and top_row["content"] == top_row["line_end"]
    are_in_capitals = row["case"] == top_row["case"] == CAPS
    return bool(are_alone and are_in_capitals and row["style"] != WEAKER) and is_known_section(row)


@compiled()
def _is_item_of_discussion(row: np.void, top: OpenSection) -> bool:
    """A problem or a day in an assessment, a plan or a hospital course, even when it is set like the main headers."""
    if top.topic not in _DISCUSSIONS or top.is_part:
        return False
    is_background = row["topic"] in _BACKGROUND and top.number >= 2
    if top.topic == _COURSE and row["topic"] == _COURSE:  # `ICU course:` after `Day 1:`
        return top.is_empty or top.has_subsections
    if row["role"] == DETAIL and row["topic"] == _SOCIAL_HISTORY and top.has_subsections:  # `SOCIAL:` after `RENAL:`
        return True
    if row["entry"] == ABSENT and (top.topic == _COURSE or row["case"] != CAPS):
        return bool(row["role"] != SECTION or is_background)
    if row["after_blank"] or row["case"] == CAPS or row["content"] == row["line_end"]:
        return False
    if row["role"] == DETAIL:
        return bool(row["topic"] != _EXAM)
    return is_background and top.topic != _COURSE  # a summary's medications often follow its course


@compiled()
def _is_field_of_form(row: np.void, top: OpenSection) -> bool:
    """Forms set their fields like their headers, with no blank lines, so only the lexicon tells the two apart."""
    if row["after_blank"] or row["case"] == CAPS or row["markup"] != PLAIN:
        return False
    role, known = row["role"], row["entry"] != ABSENT
    if row["ending"] != END_COLON and role != DETAIL:
        return False
    if role in (UNKNOWN, FIELD) or (role == PART and not known and not top.is_part):
        return True
    if top.is_part or not (top.is_empty or top.ends_in_field):
        return False
    if role == SECTION:  # `Past addictions history: none` among social work's fields, or `Referrals:` in the plan
        return bool(row["content"] < row["line_end"] and (not known or row["topic"] == top.topic != OTHER))
    return bool(row["topic"] != _EXAM or top.topic == _EXAM)  # `Vitals:` opens the exam even in a form


@compiled()
def _is_next_heading(rows: NDArray[np.void], index: int, top_row: np.void, top: OpenSection) -> bool:
    """Whether the candidate at `index` is a heading of the note's form, and not a writer's echo of one."""
    row = rows[index]
    if not row["heading_of"] or row["entry"] == top_row["entry"] or _is_item_of_discussion(row, top):
        return False
    if top.topic in _DISCUSSIONS and row["topic"] not in _DISCUSSIONS:
        # A plan may end in `Disposition:`, a few lines above the form's own.
        for later in range(index + 1, min(index + _LABELS_AHEAD, len(rows))):
            if rows[later]["entry"] == row["entry"] and rows[later]["heading_of"]:
                return False
    return True


@compiled()
def _is_enclosed(row: np.void, top_row: np.void, main: Style) -> bool:
    """Whether the note's form or SOAP layout keeps it within the open section, however it is set."""
    if row["corrected"]:
        return False
    if top_row["heading_of"]:  # only the form's next heading ends this one
        return True
    if is_soap_letter(row):  # `Resp: O: ... A: ... P: ...`
        return main.repeats_soap and (_is_part(top_row) or bool(top_row["names_problem"]))
    return main.is_soap and is_soap_letter(top_row) and bool(row["role"] != SECTION) and not main.repeats_soap


@compiled()
def _place(row: np.void, style: int, main: Style, top: OpenSection) -> int:
    """TOP_LEVEL, OWN_TOPIC or PARENTS_TOPIC."""
    role, topic, known, after_blank = row["role"], row["topic"], row["entry"] != ABSENT, row["after_blank"]
    holds_parts, holds_topic = top.holds[PARTS], top.holds[topic]
    is_inline = row["place"] != LINE_START and not main.inline
    is_below = style > top.style
    is_listed = row["markup"] != PLAIN
    is_quoted_result = role == DETAIL and topic == _ANCILLARY_DATA and not after_blank  # `ABG:` under `Resp:`
    follows_siblings = top.has_subsections and after_blank == top.spaces_subsections
    opens_list = top.is_empty and (not after_blank or holds_parts == ALWAYS)

    if not main.inline and (_is_item_of_discussion(row, top) or _is_field_of_form(row, top)):
        keeps_topic = role == SECTION and holds_topic == NEVER and (known or top.topic not in _DISCUSSIONS)
        return OWN_TOPIC if keeps_topic else PARENTS_TOPIC

    if top.is_part:
        is_within = (is_inline and (style == WEAKER or not known)) or (is_below and not known)
        is_within |= role == DETAIL and topic != _SOCIAL_HISTORY and not after_blank  # `Drips:` under `CV:`
        is_quoted_result |= topic == _ANCILLARY_DATA and main.after_blank and not after_blank
        return PARENTS_TOPIC if is_quoted_result or (is_within and role != SECTION) else TOP_LEVEL

    if _is_part(row):
        if known:
            is_close = is_below and (not after_blank or top.has_subsections)
            belongs = holds_parts == ALWAYS or (holds_parts == IF_WEAKER and is_close) or (is_below and is_listed)
            belongs |= follows_siblings and (is_below or not after_blank)
        else:
            belongs = is_below or (main.is_template and row["case"] < ACRONYM)
            belongs |= holds_parts == ALWAYS and (follows_siblings or role == PART)
        return PARENTS_TOPIC if belongs or is_inline or opens_list else TOP_LEVEL

    if role == DETAIL and (holds_topic == ALWAYS or (holds_topic != NEVER and (opens_list or follows_siblings))):
        # `SECONDARY DIAGNOSES:` after a finished list of discharge diagnoses is a list of its own.
        is_second_list = topic == _DIAGNOSES and holds_topic == ALWAYS and after_blank and not is_below
        return OWN_TOPIC if is_second_list and not (top.is_empty or top.has_subsections) else PARENTS_TOPIC
    # `IMAGING:` after `MICRO:` under `DATA:`, or `MEDICATIONS:` after `FEEDS:` under `RECOMMENDATIONS:`.
    goes_on_with_list = top.opened_with_list and follows_siblings and topic != OTHER
    goes_on_with_list &= top.topic == _PLAN or top.topic == topic == _ANCILLARY_DATA
    if holds_topic != NEVER and (is_below or goes_on_with_list):
        return PARENTS_TOPIC
    if is_below and style == WEAKER:
        # In a list of problems, `# PE:` is an embolism and no exam.
        if is_listed and holds_parts == ALWAYS and (role == DETAIL or not known or row["case"] == ACRONYM):
            return PARENTS_TOPIC
        if row["markup"] != main.markup or not after_blank or main.is_template:
            return OWN_TOPIC
    return OWN_TOPIC if is_quoted_result else TOP_LEVEL


@compiled()
def _nest_note(
    text: Text, rows: NDArray[np.void], main: Style, stop: int, lexicon: Columns, found: NDArray[np.void], count: int
) -> int:
    """Adds one note's sections after the first `count` of `found`, and says how many there are now."""
    top = inner = last = ABSENT  # indices into `found`; `inner` is an open subsection with a topic of its own
    top_index = last_index = 0  # indices into `rows`
    tops = 0
    top_style = MAIN
    is_run_in = in_block = top_was_empty = among_parts = False
    for index in range(len(rows)):
        row, previous, top_row = rows[index], rows[index - 1], rows[top_index]
        if row["refusal"]:
            continue
        style, placement, parent = int(row["style"]), TOP_LEVEL, ABSENT
        if top != ABSENT:
            is_empty = last == top and row["before"] == NO_TEXT_YET
            top_was_empty = is_empty if last == top else top_was_empty
            # Lines packed under a header in capitals, or under a letter of SOAP, are below it in any note.
            in_block = (in_block or is_empty) and top_row["case"] == CAPS and row["case"] < ACRONYM
            in_block = in_block and not row["after_blank"] and row["content"] < row["line_end"]
            under_letter = main.is_soap and is_soap_letter(top_row) and not is_soap_letter(row)
            if in_block or (under_letter and not row["after_blank"]):
                style = WEAKER
            so_far = OpenSection(
                topic=top_row["topic"],
                number=tops - 1,
                style=row["style"] if not is_empty and _is_peer(row, top_row) else top_style,
                is_part=among_parts and not top_was_empty,
                is_empty=is_empty,
                has_subsections=last != top,
                opened_with_list=top_was_empty,
                ends_in_field=index - 1 > top_index and previous["place"] == LINE_START and not previous["after_blank"],
                spaces_subsections=rows[last_index]["after_blank"],
                holds=lexicon.holds[top_row["topic"]],
            )
            placement = _place(row, style, main, so_far)
            if row["names_problem"] or _is_next_heading(rows, index, top_row, so_far):
                placement = TOP_LEVEL
            elif placement == TOP_LEVEL and _is_enclosed(row, top_row, main):
                placement = PARENTS_TOPIC if _is_part(row) or so_far.holds[row["topic"]] == ALWAYS else OWN_TOPIC
            parent = ABSENT if placement == TOP_LEVEL else top
        inner_holds_parts = inner != ABSENT and lexicon.holds[found[inner]["topic"], PARTS] == ALWAYS
        inner_holds_parts &= not (main.repeats_soap or row["heading_of"])
        if inner_holds_parts and _is_part(row) and (row["entry"] != ABSENT or style != MAIN):
            placement, parent = PARENTS_TOPIC, inner

        if last != ABSENT and last != parent:
            found[last]["end"] = (
                paragraph_end(text, found[last]["content"], row["start"]) if is_run_in else row["start"]
            )
        if inner != ABSENT and parent != inner:
            found[inner]["end"], inner = found[last]["end"], ABSENT
        if placement == TOP_LEVEL:
            if top != ABSENT:
                found[top]["end"] = row["start"]
            top, top_index, tops, in_block = count, index, tops + 1, False
            among_parts = row["role"] == PART or (among_parts and row["role"] == DETAIL)  # `Diet:` after `GI:`
            top_style = MAIN if is_known_section(row) and style != WEAKER else style
        elif placement == OWN_TOPIC:
            inner = count
        # `Family history: none.` within the history ends with its paragraph, and the history goes on.
        is_run_in = placement == OWN_TOPIC and row["content"] < row["line_end"]
        section, last, last_index = found[count], count, index
        section["start"], section["end"], section["content"] = row["start"], stop, row["content"]
        section["header_start"], section["header_end"] = row["header_start"], row["header_end"]
        section["key"], section["note"], section["entry"] = row["key"], row["note"], row["entry"]
        section["parent"], section["topic"], section["is_part"] = parent, row["topic"], _is_part(row)
        section["inherits"] = placement == PARENTS_TOPIC and not row["corrected"]
        is_set_off = style == MAIN and row["after_blank"]
        if parent != ABSENT and lexicon.holds[top_row["topic"], PARTS] == NEVER:  # `FLUORO TIME:` under `SEDATION:`
            is_set_off = style != WEAKER and row["place"] == LINE_START
        section["stands_out"] = is_set_off and row["markup"] == PLAIN
        count += 1
    if is_run_in:
        found[last]["end"] = paragraph_end(text, found[last]["content"], stop)
    return count


@compiled(allocates=False)
def nest(
    text: Text,
    bounds: NDArray[np.int64],
    rows: NDArray[np.void],
    lexicon: Columns,
    tally: NDArray[np.void],
    found: NDArray[np.void],
) -> int:
    """Fills `found` with FOUND rows, and says how many. Each note opens with one for the text before any header."""
    count = first = 0
    for note in range(len(bounds) - 1):
        start, stop, after = bounds[note], bounds[note + 1], first
        while after < len(rows) and rows[after]["note"] == note:
            after += 1
        opening = found[count]
        own = rows[first:after]
        total = _nest_note(text, own, judge(text, own, stop, tally), stop, lexicon, found, count + 1)
        opening["start"] = opening["content"] = start
        opening["end"] = found[count + 1]["start"] if total > count + 1 else stop
        opening["note"], opening["key"], opening["topic"] = note, 0, OTHER
        opening["header_start"] = opening["header_end"] = opening["entry"] = opening["parent"] = ABSENT
        opening["inherits"] = opening["stands_out"] = opening["is_part"] = False
        if total > count + 1 and not has_words(text, start, opening["end"]):
            found[count + 1]["start"] = opening["end"] = start
        count, first = total, after
    return count
