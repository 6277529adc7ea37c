"""Where each sentence stands: in which section, under which header, and whether it begins a paragraph or an item."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msc_lib.parsed import ParsedNotes
from msc_lib.passages.weights import NARRATIVE, kind_of_topic
from msc_lib.sections.result import ABSENT
from msc_lib.sections.topics import OTHER
from msc_lib.text.characters import is_digit
from msc_lib.text.compiled import njit
from msc_lib.text.ragged import spread
from msc_lib.text.sentences import Sentences

Ints = NDArray[np.int32]
Bools = NDArray[np.bool_]
SENTENCE, PARAGRAPH, SECTION = range(3)  # what a sentence begins
_LINE_FEED, _HASH, _PERIOD, _PARENTHESIS = map(ord, "\n#.)")


class Outline(NamedTuple):
    """The sections of a batch. Where there is no section labeler, each note is one section."""

    parent: Ints  # for each section: the index of the enclosing one, or ABSENT
    kind: NDArray[np.int8]  # for each section: index into `SECTION_KINDS`
    section: Ints  # for each sentence: the innermost one in which it ends
    header: Ints  # for each token: the section whose header it is part of, or ABSENT

    @staticmethod
    def of(notes: ParsedNotes, sentences: Sentences) -> "Outline":
        sections, origin, tokens = notes.sections, notes.batch.bounds, notes.tokens
        header = np.full(len(tokens.word), ABSENT, np.int32)
        if sections is None:
            count = len(notes.batch)
            kind = np.full(count, NARRATIVE, np.int8)
            return Outline(np.full(count, ABSENT, np.int32), kind, sentences.note, header)
        headed = np.flatnonzero(sections.header_start != ABSENT)
        edges = origin[sections.note[headed]] + np.array([sections.header_start[headed], sections.header_end[headed]])
        first, after = np.searchsorted(origin[notes.note] + tokens.start, edges)
        header[spread(first, after)[0]] = np.repeat(headed, after - first)
        first_of_note = np.searchsorted(sections.note, sections.note)
        kind = np.array(list(map(kind_of_topic, sections.topics)), np.int8)[sections.topic]
        kind[(sections.header_start == ABSENT) & (sections.topic == OTHER)] = NARRATIVE  # as a note with no header is
        return Outline(
            np.where(sections.parent == ABSENT, ABSENT, first_of_note + sections.parent).astype(np.int32),
            kind,
            sections.section_at(notes.batch, sentences.note, tokens.start[sentences.after - 1]).astype(np.int32),
            header,
        )


def beginnings(notes: ParsedNotes, sentences: Sentences, outline: Outline) -> tuple[NDArray[np.int8], Bools]:
    """For each sentence, the largest thing that it begins, and whether it opens a list item. An item is a paragraph."""
    origin = notes.batch.bounds[sentences.note]
    return _beginnings(notes.batch.code_points, origin, sentences.start, sentences.end, outline.section)


@njit(cache=True, nogil=True)
def _beginnings(
    text: NDArray[np.uint32], origin: NDArray[np.int64], start: Ints, end: Ints, section: Ints
) -> tuple[NDArray[np.int8], Bools]:
    begins, is_item = np.full(len(start), SECTION, np.int8), np.zeros(len(start), np.bool_)
    for at in range(len(start)):
        note, opens_note = text[origin[at] :], at == 0 or origin[at] != origin[at - 1]
        line_breaks, is_item[at] = 0, _is_numbered(note[start[at] : end[at]])
        for mark in note[0 if opens_note else end[at - 1] : start[at]]:
            line_breaks += mark == _LINE_FEED
            is_item[at] |= mark == _HASH
        if not opens_note and section[at] == section[at - 1]:
            begins[at] = PARAGRAPH if is_item[at] or line_breaks > 1 else SENTENCE
    return begins, is_item


@njit(cache=True, nogil=True)
def _is_numbered(sentence: NDArray[np.uint32]) -> bool:
    """As "2. Anemia" and "12)Gout" are, and "2.5 mg" is not."""
    digits = 0
    while digits < min(len(sentence), 2) and is_digit(sentence[digits]):
        digits += 1
    if digits == 0 or digits + 1 >= len(sentence):
        return False
    return bool(sentence[digits] in (_PERIOD, _PARENTHESIS) and not is_digit(sentence[digits + 1]))
