"""Notes as HTML that needs no stylesheet: what `colored_notes` stores for BI tools."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from msc_lib.annotator import Annotations
from msc_lib.icd.chapters import CHAPTERS
from msc_lib.render.legend import TINTS
from msc_lib.render.markup import Layer, mark_up
from msc_lib.sections.result import ABSENT

_MARKS = [
    *(f'<mark title="{each.name}" style="background:{tint}">' for each, tint in zip(CHAPTERS, TINTS, strict=True)),
    *(
        f'<mark title="{each.name}, negated" style="background:none;color:inherit;outline:1px dashed {each.color}">'
        for each in CHAPTERS
    ),
]


def render_notes(annotations: Annotations) -> pa.StringArray:
    """One fragment for each note. Stripping its tags and unescaping gives the note back."""
    layers = [*segment_layers(annotations, _MARKS), *header_layers(annotations)]
    return mark_up(annotations.batch, '<div style="white-space:pre-wrap">', layers, "</div>")


def segment_layers(annotations: Annotations, marks: Sequence[str]) -> list[Layer]:
    """`marks` has an opening tag for each chapter, and then one for each chapter's negated segments."""
    if annotations.coloring is None:
        return []
    segments = annotations.coloring.segments
    mark = segments.chapter + len(CHAPTERS) * segments.negated
    return [Layer(segments.note, segments.start, segments.end, mark, marks, "</mark>")]


def header_layers(annotations: Annotations) -> list[Layer]:
    if (sections := annotations.sections) is None:
        return []
    headed = np.flatnonzero(sections.header_start != ABSENT)
    start, end = sections.header_start[headed], sections.header_end[headed]
    return [Layer(sections.note[headed], start, end, np.zeros_like(headed), ["<b>"], "</b>")]
