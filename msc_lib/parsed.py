"""A batch of notes with its tokens and sections: what every later stage reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from msc_lib.sections.result import Sections
from msc_lib.text.batch import TextBatch
from msc_lib.text.ragged import row_of
from msc_lib.text.sentences import boundaries
from msc_lib.text.tokens import Tokens
from msc_lib.text.words import UNKNOWN, Words

_TITLES = Words.of(["dr", "drs", "mrs", "mister", "sra", "dra"])
_AMBIGUOUS_TITLES = Words.of(["mr", "ms", "miss", "sr", "doctor"])  # "MR" is also mitral regurgitation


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
    def mark_before(self) -> NDArray[np.uint32]:
        """For each token, the character right after the token before it."""
        ends = self.batch.bounds[self.note] + self.tokens.end
        return np.roll(self.batch.code_points.take(ends, mode="clip"), 1)

    def marks_around(
        self, first: NDArray[np.integer], last: NDArray[np.integer]
    ) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
        """The characters on both sides of these runs of tokens, past one space. At a note's edge they are 0."""
        text, (start, end) = self.batch.code_points, (self.batch.bounds[self.note[first] + edge] for edge in (0, 1))
        marks = []
        for at, step in ((start + self.tokens.start[first] - 1, -1), (start + self.tokens.end[last], 1)):
            at += step * (text.take(at, mode="clip") == ord(" "))
            marks.append(np.where((start <= at) & (at < end), text.take(at, mode="clip"), 0))
        return marks[0], marks[1]

    def word_in_note(self, token: NDArray[np.integer]) -> NDArray[np.int64]:
        """A number that two tokens share when they are the same word in the same note."""
        return np.asarray(self.note[token].astype(np.int64) * len(self.tokens.words) + self.tokens.word[token])

    def topics_at(self, token: NDArray[np.integer]) -> tuple[Sequence[str], NDArray[np.int16]]:
        """The topics, and for each of these tokens the index of its section's. With no sections that is ""."""
        if self.sections is None:
            return [""], np.zeros(len(token), np.int16)
        return self.sections.topics, self.sections.topic_at(self.batch, self.note[token], self.tokens.start[token])

    def names_a_person(self, token: NDArray[np.integer]) -> NDArray[np.bool_]:
        """Whether each of these tokens is a word that follows a title anywhere in its note."""
        return np.isin(self.word_in_note(token), self.word_in_note(np.flatnonzero(self.is_name)))

    @cached_property
    def is_name(self) -> NDArray[np.bool_]:
        """For each token, whether it follows a title, as in "Dr. Parkinson"."""
        tokens = self.tokens
        is_title = (_TITLES.find(tokens.words) != UNKNOWN)[tokens.word]
        is_title |= (_AMBIGUOUS_TITLES.find(tokens.words) != UNKNOWN)[tokens.word] & (tokens.capitals == 1)
        name = np.flatnonzero(is_title[:-1]) + 1
        close = (self.note[name] == self.note[name - 1]) & (tokens.start[name] - tokens.end[name - 1] <= len(".\r\n"))
        is_name = np.zeros(len(is_title), np.bool_)
        is_name[name[close & ((tokens.capitals[name] > 0) | (tokens.capitals[name - 1] == 0))]] = True
        return is_name
