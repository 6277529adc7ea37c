"""The finder's entry points: the sections of a batch of notes, and the reasons for those of one note.

The `lexicon` is the table of known headers, held as arrays; what `explain` tells users calls it "the table". A row's
`entry` is its header's index in the lexicon, or ABSENT for a header that is not listed.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msc_lib.sections.finder.acceptance import Refusal, new_tally
from msc_lib.sections.finder.candidates import CANDIDATE, scan
from msc_lib.sections.finder.lexicon import Lexicon
from msc_lib.sections.finder.nesting import FOUND, nest
from msc_lib.sections.headers import normalize_header
from msc_lib.sections.result import ABSENT
from msc_lib.text.batch import TextBatch
from msc_lib.text.characters import Text
from msc_lib.text.numbering import intern


@dataclass(frozen=True)
class Outline:
    """The sections of a batch, before they have topics."""

    text: Text
    candidates: NDArray[np.void]  # rows of `candidates.CANDIDATE`
    sections: NDArray[np.void]  # rows of `nesting.FOUND`
    header: NDArray[np.int32]  # index into `headers`, or ABSENT
    headers: list[str]


class Explanation(NamedTuple):
    start: int
    end: int
    text: str
    reason: str


def find_outline(batch: TextBatch, lexicon: Lexicon) -> Outline:
    text = Text.of(batch.code_points)
    # `scan` cannot grow its output, so the array is sized for the worst case: a candidate for every two characters, as
    # in `A:B:`, and one more for each note. The system gives memory only to the part that is written.
    candidates = np.empty(len(text.codes) // 2 + len(batch), CANDIDATE)
    candidates = candidates[: scan(text, batch.bounds, lexicon.columns, candidates)]
    found = np.empty(len(candidates) + len(batch), FOUND)  # each note may have a section before its first header
    found = found[: nest(text, batch.bounds, candidates, lexicon.columns, new_tally(), found)]

    kept = found["start"] < found["end"]  # a note that opens with a header has no text before it
    sections = found[kept]
    nested = sections["parent"] != ABSENT
    sections["parent"][nested] = np.cumsum(kept)[sections["parent"][nested]] - 1

    headed = np.flatnonzero(sections["header_start"] != ABSENT)
    header = np.full(len(sections), ABSENT, np.int32)
    header[headed], first = intern(sections["key"][headed])
    distinct = sections[headed[first]]
    origin = batch.bounds[distinct["note"]]
    spans = np.stack(
        [distinct["entry"], distinct["note"], distinct["header_start"] - origin, distinct["header_end"] - origin]
    )
    headers = [
        normalize_header(batch.texts[note][start:end]) if entry == ABSENT else lexicon.headers[entry]
        for entry, note, start, end in spans.T.tolist()
    ]
    return Outline(text, candidates, sections, header, headers)


def explain(note: str, lexicon: Lexicon) -> list[Explanation]:
    """What became of each candidate, and of each line that has words but no candidate, in the note's order."""
    outline = find_outline(TextBatch([note]), lexicon)
    sections = {section["header_start"]: section for section in outline.sections}
    found = []
    for row in outline.candidates:
        start, end = int(row["header_start"]), int(row["header_end"])
        if row["refusal"]:
            verdict = "no header: " + Refusal(row["refusal"]).name.lower().replace("_", " ")
        else:
            verdict = "section" if sections[start]["parent"] == ABSENT else "subsection"
        listed = "not in the table" if row["entry"] == ABSENT else "in the table"
        style = ("the main style", "a style like the main one", "a weaker style")[row["style"]]
        found.append(Explanation(start, end, note[start:end], f"{verdict} ({listed}, {style})"))
    start, header_starts = 0, outline.candidates["header_start"]
    for line, whole in zip(note.splitlines(), note.splitlines(keepends=True), strict=True):
        if line.strip() and not ((start <= header_starts) & (header_starts < start + len(line))).any():
            reason = "no header: not shaped like one, or a form field that the table lists"
            found.append(Explanation(start, start + len(line), line, reason))
        start += len(whole)
    return sorted(found)
