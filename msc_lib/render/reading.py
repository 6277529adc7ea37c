"""Notes as HTML for our own pages, which have a stylesheet: with chapter tags and section topics in the margin."""

from collections.abc import Sequence
from html import escape
from importlib.resources import files

import numpy as np

from msc_lib.annotator import Annotations
from msc_lib.icd.chapters import CHAPTERS
from msc_lib.render.html import header_layers, segment_layers
from msc_lib.render.legend import TAGS, topic_title
from msc_lib.render.markup import Layer, mark_up
from msc_lib.sections.result import ABSENT

_MARKS = [
    *(f'<mark class="c{index}" title="{each.name}">' for index, each in enumerate(CHAPTERS)),
    *(f'<mark class="c{index} negated" title="{each.name}, negated">' for index, each in enumerate(CHAPTERS)),
]


def stylesheet() -> str:
    """Class `c<index>` gives an element its chapter's color and tag."""
    rules = (f'.c{index}{{--color:{each.color};--tag:"{TAGS[index]}"}}\n' for index, each in enumerate(CHAPTERS))
    return files(__package__).joinpath("note.css").read_text("utf-8") + "".join(rules)


def render_for_reading(annotations: Annotations, around: Sequence[Layer] = (), anchor: str = "section") -> list[str]:
    """Section `i` of the batch gets the id `<anchor>-<i>`. The layers `around` enclose segments and headers."""
    layers = [*segment_layers(annotations, _MARKS), *header_layers(annotations), *around]
    if (sections := annotations.sections) is not None:
        # Each span runs only to the next section's start, so that they form one flat layer.
        end = sections.end.copy()
        followed = np.flatnonzero(sections.note[:-1] == sections.note[1:])
        end[followed] = np.minimum(end[followed], sections.start[followed + 1])
        openings = [
            f'<span id="{anchor}-{index}" class="{"section" if parent == ABSENT else "subsection"}" '
            f'data-topic="{escape(topic_title(sections.topics[topic]))}">'
            for index, (topic, parent) in enumerate(zip(sections.topic.tolist(), sections.parent.tolist(), strict=True))
        ]
        layers.append(Layer(sections.note, sections.start, end, np.arange(len(end)), openings, "</span>"))
    return list(mark_up(annotations.batch, '<div class="note">', layers, "</div>").to_pylist())
