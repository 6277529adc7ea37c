"""Finds the sections of raw notes, in time linear in their length."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from msc_lib.sections.candidates import CANDIDATE, scan
from msc_lib.sections.headers import normalize_header
from msc_lib.sections.lexicon import Lexicon
from msc_lib.sections.nesting import FOUND, nest
from msc_lib.sections.result import ABSENT
from msc_lib.sections.scanning import kinds_of
from msc_lib.text.batch import TextBatch
from msc_lib.text.words import intern


@dataclass(frozen=True)
class Outline:
    """The sections of a batch, before they have topics."""

    batch: TextBatch
    kinds: NDArray[np.uint32]  # each character's entry in `text.characters`
    sections: NDArray[np.void]  # rows of `nesting.FOUND`
    header: NDArray[np.int32]  # index into `headers`, or ABSENT
    headers: list[str]


def find_outline(batch: TextBatch, lexicon: Lexicon) -> Outline:
    text = batch.code_points
    kinds = kinds_of(text)
    # Room for the most there can be. The pages that are never written take no memory.
    candidates = np.empty(len(text) // 2 + len(batch), CANDIDATE)
    candidates = candidates[: scan(text, kinds, batch.bounds, lexicon.columns, candidates)]
    found = np.empty(len(candidates) + len(batch), FOUND)
    found = found[: nest(text, kinds, batch.bounds, candidates, lexicon.columns, lexicon.holds, found)]

    kept = found["start"] < found["end"]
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
    return Outline(batch, kinds, sections, header, headers)
