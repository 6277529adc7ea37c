"""How some words are colored, for the pages that compare before and after. None stands for no color."""

from typing import NamedTuple

from msc_lib.coloring.corrections import TermCorrection
from msc_lib.coloring.mentions import NOTHING
from msc_lib.icd.chapters import CHAPTER_RANGES


class Mark(NamedTuple):
    chapter: str
    kind: str
    code: str | None


def mark_of(correction: TermCorrection) -> Mark | None:
    meaning = correction.meaning
    return None if meaning.kind == NOTHING else Mark(CHAPTER_RANGES[meaning.chapter], correction.kind, meaning.code)
