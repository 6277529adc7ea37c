"""Blind review, as in section 8.2 of the coloring paper: readers say which chapter each color stands for."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import mean, median
from string import ascii_uppercase

from msc_lib.document import Note
from msc_lib.icd.chapters import CHAPTER_RANGES, CHAPTERS
from msc_lib.render.legend import look_of
from msc_lib.render.markup import Layer, mark_up_note
from msc_lib.render.page import NOTE

NOTES_SHOWN = 40
WORDS_SHOWN = 50
GENERIC = "generic"
LETTERS = ascii_uppercase[: len(CHAPTERS)]


def shuffled_chapters(reader: str, version: str) -> list[int]:
    """The chapter behind each color. It differs by reader, so that readers cannot pass answers on."""
    return sorted(
        range(len(CHAPTERS)), key=lambda each: hashlib.sha256(repr((reader, version, each)).encode()).digest()
    )


def render_blind(note: Note, chapters: Sequence[int]) -> str:
    """A mark carries its color and letter, and nothing that tells the chapter."""
    marks = []
    for each in note.segments:
        color = chapters.index(CHAPTER_RANGES.index(each.chapter))
        classes = f"c{color} letter-{LETTERS[color]} {look_of(each.kind, each.assertion).name}"
        marks.append((each.start, each.end, (f'<mark class="{classes}">', "</mark>")))
    return mark_up_note(note.text, [Layer.of(marks)], NOTE)


@dataclass(frozen=True)
class Agreement:
    """The paper's Table 4."""

    readers: list[str]
    matches: list[list[bool]]  # chapters x readers
    shares: list[float]
    mean: float
    median: float


def agreement(answers: Mapping[str, Mapping[str, str]]) -> Agreement | None:
    """Each reader's answers map a chapter's range to the range, or "generic", that they gave its color."""
    if not answers:
        return None
    matches = [[given[chapter] == chapter for given in answers.values()] for chapter in CHAPTER_RANGES]
    shares = [sum(row) / len(row) for row in matches]
    return Agreement(list(answers), matches, shares, mean(shares), median(shares))
