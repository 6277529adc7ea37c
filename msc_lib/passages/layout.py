"""Where each sentence stands: in which section, under which header, and whether it begins a paragraph or an item."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msc_lib.parsed import ParsedNotes
from msc_lib.passages.weights import NARRATIVE, kind_of_topic
from msc_lib.sections.result import ABSENT
from msc_lib.sections.topics import OTHER
from msc_lib.text.characters import AFTER_ITEM_NUMBER, LF, NUMBER_SIGN, is_digit
from msc_lib.text.compiled import compiled
from msc_lib.text.sentences import Sentences
from msc_lib.text.tokens import run_of

Ints = NDArray[np.int32]
Bools = NDArray[np.bool_]
SENTENCE, PARAGRAPH, SECTION = range(3)  # what a sentence begins


class Outline(NamedTuple):
    """The sections of a batch. Where there is no section labeler, each note is one section."""

    parent: Ints  # for each section: the index of the enclosing one, or ABSENT
    kind: NDArray[np.int8]  # for each section: index into `SECTION_KINDS`
    section: Ints  # for each sentence: the innermost one in which it ends
    header: Ints  # for each token: the section whose header it is part of, or ABSENT

    @staticmethod
    def of(notes: ParsedNotes, sentences: Sentences) -> "Outline":
        sections, token_count = notes.sections, len(notes.tokens.word)
        section = notes.section.take(sentences.after - 1)
        if sections is None:
            count, header = len(notes.batch), np.full(token_count, ABSENT, np.int32)
            return Outline(np.full(count, ABSENT, np.int32), np.full(count, NARRATIVE, np.int8), section, header)
        header = run_of(notes.section_tokens.header_first, notes.section_tokens.header_after, token_count)
        kind = _kinds_of(tuple(sections.topics)).take(sections.topic)
        kind[(sections.header_start == ABSENT) & (sections.topic == OTHER)] = NARRATIVE  # as a note with no header is
        parent = sections.parent + sections.note.searchsorted(sections.note).astype(np.int32)
        parent[sections.parent == ABSENT] = ABSENT
        return Outline(parent, kind, section, header)


@cache
def _kinds_of(topics: tuple[str, ...]) -> NDArray[np.int8]:
    return np.array(list(map(kind_of_topic, topics)), np.int8)


def beginnings(notes: ParsedNotes, sentences: Sentences, outline: Outline) -> tuple[NDArray[np.int8], Bools]:
    """For each sentence, the largest thing that it begins, and whether it opens a list item. An item is a paragraph."""
    origin = notes.batch.bounds.take(sentences.note)
    begins, is_item = np.full(len(origin), SECTION, np.int8), np.zeros(len(origin), np.bool_)
    _beginnings(notes.batch.code_points, origin, sentences.start, sentences.end, outline.section, begins, is_item)
    return begins, is_item


@compiled(allocates=False)
def _beginnings(
    text: NDArray[np.uint32],
    origin: NDArray[np.int64],
    start: Ints,
    end: Ints,
    section: Ints,
    begins: NDArray[np.int8],
    is_item: Bools,
) -> None:
    for at in range(len(start)):
        note, opens_note = text[origin[at] :], at == 0 or origin[at] != origin[at - 1]
        line_breaks, is_item[at] = 0, _is_numbered(note[start[at] : end[at]])
        for mark in note[0 if opens_note else end[at - 1] : start[at]]:
            line_breaks += mark == LF
            is_item[at] |= mark == NUMBER_SIGN
        if not opens_note and section[at] == section[at - 1]:
            begins[at] = PARAGRAPH if is_item[at] or line_breaks > 1 else SENTENCE


@compiled()
def _is_numbered(sentence: NDArray[np.uint32]) -> bool:
    """As "2. Anemia" and "12)Gout" are, and "2.5 mg" is not."""
    digits = 0
    while digits < min(len(sentence), 2) and is_digit(sentence[digits]):
        digits += 1
    if digits == 0 or digits + 1 >= len(sentence):
        return False
    return bool(sentence[digits] in AFTER_ITEM_NUMBER and not is_digit(sentence[digits + 1]))
