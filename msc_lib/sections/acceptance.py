"""Tells a header from a label with its value, an item of a list or prose, once the note's style is known."""

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from msc_lib.sections.lexicon import DETAIL, FIELD, PART, PROSE, SECTION, Columns
from msc_lib.sections.lines import BULLET, HASH, NUMBER, PLAIN, has_words
from msc_lib.sections.openings import LINE
from msc_lib.sections.phrases import ACRONYM, CAPS, COLON, DASH, LINE_END, LOWER
from msc_lib.sections.result import ABSENT
from msc_lib.sections.scanning import Text, is_digit
from msc_lib.sections.styles import MAIN, WEAKER, Style
from msc_lib.text.characters import FOLDED

# What stands between the last header and a candidate.
NO_HEADER_YET, NO_TEXT_YET, SOME_TEXT = range(3)
_LONGEST_VALUE = 30
_P = ord("p")


@register_jitable
def is_letters(row: np.void) -> bool:
    """As `S:` and `A/P:` are."""
    return bool(row["header_end"] - row["header_start"] == 2 * row["words"] - 1)


@register_jitable
def is_soap_note(rows: NDArray[np.void], lexicon: Columns) -> bool:
    """Whether two different headers are mere letters."""
    first = ABSENT
    for row in rows:
        if is_letters(row) and row["place"] == LINE and lexicon.role[row["entry"]] == SECTION:
            if first != ABSENT and row["entry"] != first:
                return True
            first = row["entry"]
    return False


@register_jitable
def is_other_letter(row: np.void, kinds: Text, in_soap_note: bool) -> bool:
    """`A:` alone is a specimen or an answer, and `P: 72` is the pulse."""
    if row["header_end"] - row["header_start"] > 1:
        return False
    at = row["content"]
    is_number = at + 1 < row["line_end"] and is_digit(kinds[at]) and is_digit(kinds[at + 1])
    return not in_soap_note or (is_number and kinds[row["header_start"]] & FOLDED == _P)


@register_jitable
def is_header(row: np.void, role: int, style: int, main: Style, kinds: Text, following: int, before: int) -> bool:
    """`role` is that of its kin; `following` is where the next candidate starts."""
    value = min(row["line_end"], following) - row["content"]
    is_short, is_number = 0 < value < _LONGEST_VALUE, value > 0 and is_digit(kinds[row["content"]])
    in_letterhead = before == NO_HEADER_YET and value > 0 and not main.inline
    if (
        in_letterhead
        and style == WEAKER
        and role != PART
        and ((is_short and role != SECTION) or not row["after_blank"])
    ):
        return False
    is_followed = has_words(kinds, row["content"], following)
    if row["entry"] != ABSENT:
        return _is_known_header(row, role, style, main, before, is_number, is_followed)
    if role == FIELD and (is_short or style != MAIN or not row["after_blank"]):
        return False
    if row["ending"] == COLON:
        return _is_unknown_header(row, role, style, is_short, is_number)
    return _is_unknown_title(row, role, style, main, before, is_followed)


@register_jitable
def _is_known_header(
    row: np.void, role: int, style: int, main: Style, before: int, is_number: bool, is_followed: bool
) -> bool:
    if row["ending"] == COLON or row["mark"] > NUMBER:
        return True
    if row["mark"] != PLAIN and style == WEAKER:  # an item of a list
        return bool(row["ending"] == DASH and role == PART)
    if role == SECTION:
        is_value = before == NO_TEXT_YET and style != MAIN and not row["after_blank"] and row["case"] < ACRONYM
        return not is_value and (row["case"] != LOWER or row["after_blank"] or main.case == LOWER)
    if row["ending"] == LINE_END:
        is_set_off = row["after_blank"] or row["case"] == CAPS or (style == MAIN and main.bare)
        return is_set_off and (is_followed or (role == DETAIL and before == SOME_TEXT))
    return not is_number or (row["ending"] == DASH and role == DETAIL)


@register_jitable
def _is_unknown_header(row: np.void, role: int, style: int, is_short: bool, is_number: bool) -> bool:
    """One that ends in a colon."""
    if row["place"] != LINE:
        return not is_number and (role in (SECTION, DETAIL, PART) or row["case"] == CAPS)
    if role == SECTION or row["mark"] >= HASH or (style == MAIN and row["after_blank"] and row["case"] == CAPS):
        return bool(row["case"] != LOWER or row["words"] <= 4)
    return not (is_short and (is_number or role != PART)) and row["words"] <= (3 if row["case"] == LOWER else 6)


@register_jitable
def _is_unknown_title(row: np.void, role: int, style: int, main: Style, before: int, is_followed: bool) -> bool:
    """One with no colon."""
    if row["words"] > 7 or role == PROSE or row["mark"] == BULLET:
        return False
    if row["mark"] > NUMBER:
        return bool(row["ending"] == LINE_END or row["mark"] >= HASH)
    if before == NO_TEXT_YET and not row["after_blank"]:
        return False
    is_set_off = row["after_blank"] or (role == SECTION and not main.after_blank)
    is_likely = (style == MAIN and main.bare) or (role == SECTION and row["case"] == CAPS and style != WEAKER)
    return is_set_off and is_likely and (is_followed or role == SECTION)
