"""Where each sentence stands: in which section, under which header, and whether it begins a paragraph or an item."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msc_lib.parsed import ParsedNotes
from msc_lib.passages.weights import kind_of_topic
from msc_lib.sections.result import ABSENT
from msc_lib.text.characters import is_digit
from msc_lib.text.compiled import njit
from msc_lib.text.ragged import spread
from msc_lib.text.sentences import Sentences

Ints = NDArray[np.int32]
SENTENCE, PARAGRAPH, ITEM, SECTION = range(4)  # what a sentence begins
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
            kind = np.full(count, kind_of_topic(""), np.int8)
            return Outline(np.full(count, ABSENT, np.int32), kind, sentences.note, header)
        headed = np.flatnonzero(sections.header_start != ABSENT)
        edges = origin[sections.note[headed]] + np.array([sections.header_start[headed], sections.header_end[headed]])
        first, after = np.searchsorted(origin[notes.note] + tokens.start, edges)
        header[spread(first, after)[0]] = np.repeat(headed, after - first)
        first_of_note = np.searchsorted(sections.note, sections.note)
        return Outline(
            np.where(sections.parent == ABSENT, ABSENT, first_of_note + sections.parent).astype(np.int32),
            np.array(list(map(kind_of_topic, sections.topics)), np.int8)[sections.topic],
            sections.section_at(notes.batch, sentences.note, tokens.start[sentences.after - 1]).astype(np.int32),
            header,
        )


def beginnings(notes: ParsedNotes, sentences: Sentences, outline: Outline) -> NDArray[np.int8]:
    """For each sentence, the largest thing that it begins."""
    origin = notes.batch.bounds[sentences.note]
    return _beginnings(notes.batch.code_points, origin + sentences.start, origin + sentences.end, outline.section)


@njit(cache=True, nogil=True)
def _beginnings(
    text: NDArray[np.uint32], start: NDArray[np.int64], end: NDArray[np.int64], section: Ints
) -> NDArray[np.int8]:
    begins = np.full(len(start), SECTION, np.int8)
    for at in range(1, len(start)):
        if section[at] != section[at - 1]:
            continue
        line_breaks, is_item = 0, _is_numbered(text[start[at] : end[at]])
        for mark in text[end[at - 1] : start[at]]:
            line_breaks += mark == _LINE_FEED
            is_item |= mark == _HASH
        begins[at] = ITEM if is_item else PARAGRAPH if line_breaks > 1 else SENTENCE
    return begins


@njit(cache=True, nogil=True)
def _is_numbered(sentence: NDArray[np.uint32]) -> bool:
    """As "2. Anemia" and "12)Gout" are, and "2.5 mg" is not."""
    digits = 0
    while digits < min(len(sentence), 2) and is_digit(sentence[digits]):
        digits += 1
    if digits == 0 or digits + 1 >= len(sentence):
        return False
    return bool(sentence[digits] in (_PERIOD, _PARENTHESIS) and not is_digit(sentence[digits + 1]))
