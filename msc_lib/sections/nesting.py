"""Builds each note's tree of sections from its candidates."""

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from msc_lib.sections.acceptance import (
    NO_HEADER_YET,
    NO_TEXT_YET,
    SOME_TEXT,
    is_header,
    is_letters,
    is_other_letter,
    is_soap_note,
)
from msc_lib.sections.lexicon import PART, SECTION, Columns
from msc_lib.sections.lines import PLAIN, has_words, paragraph_end
from msc_lib.sections.phrases import ACRONYM, CAPS, COLON
from msc_lib.sections.placement import OWN_TOPIC, SAME_TOPIC, TOP_LEVEL, Open, is_part, place
from msc_lib.sections.relations import ALWAYS, PARTS
from msc_lib.sections.result import ABSENT
from msc_lib.sections.scanning import Text
from msc_lib.sections.styles import MAIN, WEAKER, compare, main_style
from msc_lib.text.compiled import njit

# Offsets count from the start of the batch, and `parent` from its first section.
FOUND = np.dtype(
    [
        *((offset, np.int64) for offset in ("start", "end", "header_start", "header_end", "content")),
        ("key", np.uint64),
        *((name, np.int32) for name in ("note", "entry", "parent")),
        ("topic", np.int16),  # the usual one of its header, or of the header that it is most like
        ("inherits", np.bool_),
        ("stands_out", np.bool_),  # it is set as the top-level headers are
        ("is_part", np.bool_),  # its header says nothing of a topic
    ],
    align=True,
)


@register_jitable
def _nest_note(
    text: Text,
    kinds: Text,
    stop: int,
    rows: NDArray[np.void],
    lexicon: Columns,
    holds: NDArray[np.int8],
    found: NDArray[np.void],
    count: int,
) -> int:
    main, in_soap_note = main_style(rows, lexicon), is_soap_note(rows, lexicon)
    top = inner = last = ABSENT  # indices into `found`; `inner` is an open subsection with a topic of its own
    top_index = last_index = top_style = 0  # the first two are indices into `rows`
    is_run_in = in_block = top_was_empty = False
    for index in range(len(rows)):
        row, top_row = rows[index], rows[top_index]
        role, topic, style = lexicon.role[row["kin"]], lexicon.topic[row["kin"]], compare(row, main)
        known, corrected = row["entry"] != ABSENT, lexicon.corrected[row["entry"]]
        before = NO_HEADER_YET
        if last != ABSENT:
            before = SOME_TEXT if has_words(kinds, found[last]["content"], row["start"]) else NO_TEXT_YET
        following = rows[index + 1]["start"] if index + 1 < len(rows) else stop
        if not (corrected and row["ending"] == COLON) and (
            is_other_letter(row, kinds, in_soap_note) or not is_header(row, role, style, main, kinds, following, before)
        ):
            continue

        placement, parent = TOP_LEVEL, ABSENT
        if top != ABSENT:
            is_empty = last == top and before == NO_TEXT_YET
            top_was_empty = is_empty if last == top else top_was_empty
            # Lines packed under a header in capitals, or under a letter of SOAP, are below it in any note.
            in_block = (in_block or is_empty) and top_row["case"] == CAPS and row["case"] < ACRONYM
            in_block = in_block and not row["after_blank"] and row["content"] < row["line_end"]
            if in_block or (in_soap_note and is_letters(top_row) and not is_letters(row) and not row["after_blank"]):
                style = WEAKER
            relation = holds[found[top]["topic"]]
            is_top_part = lexicon.role[top_row["kin"]] == PART and not top_was_empty
            spaced = rows[last_index]["after_blank"]
            so_far = Open(top_style, is_top_part, is_empty, last != top, spaced, relation[PARTS], relation[topic])
            placement = place(row, role, topic, style, main, so_far)
            parent = ABSENT if placement == TOP_LEVEL else top
        inner_holds_parts = inner != ABSENT and holds[found[inner]["topic"], PARTS] == ALWAYS
        if inner_holds_parts and is_part(role) and (known or style != MAIN):
            placement, parent = SAME_TOPIC, inner

        if last != ABSENT and last != parent:
            found[last]["end"] = (
                paragraph_end(text, kinds, found[last]["content"], row["start"]) if is_run_in else row["start"]
            )
        if inner != ABSENT and parent != inner:
            found[inner]["end"], inner = found[last]["end"], ABSENT
        if placement == TOP_LEVEL:
            if top != ABSENT:
                found[top]["end"] = row["start"]
            top, top_index, in_block = count, index, False
            top_style = MAIN if known and role == SECTION and style != WEAKER else style
        elif placement == OWN_TOPIC:
            inner = count
        # A topic that is raised within a paragraph ends with it, and the parent goes on.
        is_run_in = placement == OWN_TOPIC and row["content"] < row["line_end"]
        section, last, last_index = found[count], count, index
        section["start"], section["end"], section["content"] = row["start"], stop, row["content"]
        section["header_start"], section["header_end"] = row["header_start"], row["header_end"]
        section["key"], section["note"], section["entry"] = row["key"], row["note"], row["entry"]
        section["parent"], section["topic"] = parent, topic
        section["inherits"], section["is_part"] = placement == SAME_TOPIC and not corrected, is_part(role)
        section["stands_out"] = style == MAIN and row["after_blank"] and row["mark"] == PLAIN
        count += 1
    if is_run_in:
        found[last]["end"] = paragraph_end(text, kinds, found[last]["content"], stop)
    return count


@njit(cache=True, nogil=True)
def nest(
    text: Text,
    kinds: Text,
    bounds: NDArray[np.int64],
    rows: NDArray[np.void],
    lexicon: Columns,
    holds: NDArray[np.int8],
    found: NDArray[np.void],
) -> int:
    """Fills `found` with FOUND rows, and says how many. Each note opens with one for the text before any header."""
    count = first = 0
    for note in range(len(bounds) - 1):
        start, stop, after = bounds[note], bounds[note + 1], first
        while after < len(rows) and rows[after]["note"] == note:
            after += 1
        opening = found[count]
        total = _nest_note(text, kinds, stop, rows[first:after], lexicon, holds, found, count + 1)
        opening["start"] = opening["content"] = start
        opening["end"] = found[count + 1]["start"] if total > count + 1 else stop
        opening["note"], opening["key"], opening["inherits"], opening["is_part"] = note, 0, False, False
        opening["header_start"] = opening["header_end"] = opening["entry"] = opening["parent"] = ABSENT
        opening["topic"], opening["stands_out"] = lexicon.topic[ABSENT], False
        if total > count + 1 and not has_words(kinds, start, opening["end"]):
            found[count + 1]["start"] = opening["end"] = start
        count, first = total, after
    return count
