"""A batch of notes with its tokens and sections: what every later stage reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msc_lib.sections.result import Sections
from msc_lib.text.batch import TextBatch
from msc_lib.text.characters import SPACE_BAR
from msc_lib.text.compiled import compiled
from msc_lib.text.ragged import row_of
from msc_lib.text.sentence_words import PERSONS_SHORT_TITLES, PERSONS_TITLES
from msc_lib.text.sentences import boundaries
from msc_lib.text.tokens import Tokens, run_of
from msc_lib.text.words import UNKNOWN, Words

_SURE_TITLES = [*PERSONS_TITLES.split(), "mister"]
_AMBIGUOUS_TITLES = [*PERSONS_SHORT_TITLES.split(), "miss", "doctor"]  # titles only with one capital
_TITLES = Words.of([*_SURE_TITLES, *_AMBIGUOUS_TITLES])


class SectionTokens(NamedTuple):
    """For each section, the tokens that start in it and in its header. A missing header is an empty run."""

    first: NDArray[np.int32]
    header_first: NDArray[np.int32]
    header_after: NDArray[np.int32]
    after: NDArray[np.int32]


@dataclass(frozen=True)
class ParsedNotes:
    batch: TextBatch
    tokens: Tokens
    sections: Sections | None

    @cached_property
    def note(self) -> NDArray[np.int32]:
        """For each token."""
        return row_of(self.tokens.bounds)

    @cached_property
    def boundary(self) -> NDArray[np.uint8]:
        """For each token, the strongest break before it."""
        return boundaries(self.batch, self.tokens)

    @cached_property
    def section_tokens(self) -> SectionTokens:
        sections = self.sections
        assert sections is not None
        offsets = np.column_stack([sections.start, sections.header_start, sections.header_end, sections.end])
        tokens = np.empty(offsets.shape[::-1], np.int32)
        _find_tokens(self.tokens.bounds, self.tokens.start, sections.note, offsets, tokens)
        return SectionTokens(*tokens)

    @cached_property
    def section(self) -> NDArray[np.int32]:
        """For each token, the innermost section in which it starts. With no sections, each note is one."""
        if self.sections is None:
            return self.note
        return run_of(self.section_tokens.first, self.section_tokens.after, len(self.tokens.word))

    def mark_beside(self, token: NDArray[np.integer], step: int) -> NDArray[np.uint32]:
        """The character before (step -1) or after (step 1) each token, past one space. At a note's edge it is 0."""
        note, marks = self.note[token], np.empty(len(token), np.uint32)
        offset = self.tokens.end[token] if step > 0 else self.tokens.start[token] - 1
        _read_marks(self.batch.code_points, self.batch.bounds, note, offset, step, marks)
        return marks

    def word_in_note(self, token: NDArray[np.integer]) -> NDArray[np.int64]:
        """A number that two tokens share when they are the same word in the same note."""
        return np.asarray(self.note[token].astype(np.int64) * len(self.tokens.words) + self.tokens.word[token])

    def topics_at(self, token: NDArray[np.integer]) -> tuple[Sequence[str], NDArray[np.int16]]:
        """The topics, and for each of these tokens the index of its section's. With no sections that is ""."""
        if self.sections is None:
            return [""], np.zeros(len(token), np.int16)
        return self.sections.topics, self.sections.topic.take(self.section.take(token))

    def names_a_person(self, token: NDArray[np.integer]) -> NDArray[np.bool_]:
        """Whether each of these tokens is a word that follows a title anywhere in its note."""
        if not len(self.names):
            return np.zeros(len(token), np.bool_)
        return self.is_word_of(token, self.names)

    def is_word_of(self, token: NDArray[np.integer], others: NDArray[np.integer]) -> NDArray[np.bool_]:
        """Whether each of these tokens is the same word as one of the `others` in its note."""
        is_listed = np.zeros(len(self.tokens.words), np.bool_)
        is_listed[self.tokens.word[others]] = True
        found = is_listed.take(self.tokens.word.take(token))
        asked, listed = self.word_in_note(token[found]), np.sort(self.word_in_note(others))
        found[found] = listed.take(listed.searchsorted(asked), mode="clip") == asked
        return np.asarray(found)

    @cached_property
    def names(self) -> NDArray[np.intp]:
        """The tokens that follow a title, as in "Dr. Parkinson"."""
        tokens, listed = self.tokens, _TITLES.find(self.tokens.words)
        title: NDArray[np.intp] = (listed != UNKNOWN).take(tokens.word[:-1]).nonzero()[0]
        if not len(title):
            return title
        name, capitals = title + 1, tokens.capitals[title]
        is_title = (listed[tokens.word[title]] < len(_SURE_TITLES)) | (capitals == 1)
        close = (self.note[name] == self.note[title]) & (tokens.start[name] - tokens.end[title] <= len(".\r\n"))
        return np.asarray(name[is_title & close & ((tokens.capitals[name] > 0) | (capitals == 0))])

    @cached_property
    def is_name(self) -> NDArray[np.bool_]:
        """For each token, whether it is among the `names`."""
        is_name = np.zeros(len(self.tokens.word), np.bool_)
        is_name[self.names] = True
        return is_name


@compiled(allocates=False)
def _read_marks(
    texts: NDArray[np.uint32],
    bounds: NDArray[np.int64],
    note: NDArray[np.int32],
    offset: NDArray[np.int32],
    step: int,
    marks: NDArray[np.uint32],
) -> None:
    for index in range(len(marks)):
        text, at = texts[bounds[note[index]] : bounds[note[index] + 1]], int(offset[index])
        at += step * (0 <= at < len(text) and text[at] == SPACE_BAR)
        marks[index] = text[at] if 0 <= at < len(text) else 0


@compiled(allocates=False)
def _find_tokens(
    bounds: NDArray[np.int64],
    start: NDArray[np.int32],
    note: NDArray[np.int32],
    offsets: NDArray[np.int32],
    tokens: NDArray[np.int32],
) -> None:
    """For each section's row of `offsets`, a column of `tokens`: the first that starts at each offset or later."""
    for row in range(len(note)):
        token, after = max(bounds[note[row]], tokens[0, row - 1] if row else 0), bounds[note[row] + 1]
        for column in range(offsets.shape[1]):
            while token < after and start[token] < offsets[row, column]:
                token += 1
            tokens[column, row] = token
