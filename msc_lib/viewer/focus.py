"""Specialty focus: the sentences of a note that hold a segment of one chapter."""

import numpy as np

from msc_lib.annotator import Annotations
from msc_lib.render.markup import Layer
from msc_lib.sections.result import ABSENT
from msc_lib.text.tokens import SENTENCE, tokenize

_FINAL_PUNCTUATION = ".!?)]%\"'"


def focus_layers(note: Annotations, chapter: int) -> list[Layer]:
    """For annotations of one note."""
    if note.coloring is None:
        return []
    text, segments, tokens = note.batch.texts[0], note.coloring.segments, tokenize(note.batch)
    if not len(tokens.start):
        return []
    opens_sentence = tokens.gap == SENTENCE
    if (sections := note.sections) is not None:
        # A subsection's header stays with its sentence, as in "Mother: stroke".
        breaks = np.append(sections.start, sections.header_end[sections.parent == ABSENT])
        after_break = np.searchsorted(tokens.start, breaks)
        opens_sentence[after_break[after_break < len(tokens.start)]] = True
    first = np.flatnonzero(opens_sentence)
    last = np.append(first[1:], len(tokens.start)) - 1
    holding = np.searchsorted(tokens.start[first], segments.start[segments.chapter == chapter], side="right") - 1
    chosen = np.unique(np.maximum(holding, 0))
    start, end = tokens.start[first[chosen]], tokens.end[last[chosen]]
    for index, at in enumerate(end.tolist()):
        tail = text[at : at + 3]
        end[index] += len(tail) - len(tail.lstrip(_FINAL_PUNCTUATION))
    zeros = np.zeros_like(start)
    return [Layer(zeros, start, end, zeros, ['<span class="focus" tabindex="-1">'], "</span>")]
