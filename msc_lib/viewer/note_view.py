"""One note as the pages show it: its HTML, its legend and its outline."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from markupsafe import Markup

from msc_lib.annotator import Annotations
from msc_lib.icd.chapters import CHAPTER_RANGES
from msc_lib.render.legend import topic_title
from msc_lib.render.reading import render_for_reading
from msc_lib.sections.result import ABSENT
from msc_lib.viewer.focus import focus_layers


class OutlineEntry(NamedTuple):
    anchor: str
    title: str
    nested: bool


@dataclass(frozen=True)
class NoteView:
    html: Markup
    counts: dict[str, int]  # segments by chapter, most first
    outline: list[OutlineEntry]


def view_note(note: Annotations, focus: str | None, anchor: str = "section") -> NoteView:
    around = focus_layers(note, CHAPTER_RANGES.index(focus)) if focus else []
    counts = Counter(CHAPTER_RANGES[each] for each in note.coloring.segments.chapter) if note.coloring else Counter()
    [html] = render_for_reading(note, around, anchor)
    return NoteView(Markup(html), dict(counts.most_common()), _outline(note, anchor))


def _outline(note: Annotations, anchor: str) -> list[OutlineEntry]:
    """A section goes by its topic where that tells it apart, and else by its header."""
    if (sections := note.sections) is None:
        return []
    entries = []
    uses = Counter(sections.topic[sections.parent == ABSENT].tolist())
    for index, parent in enumerate(sections.parent.tolist()):
        header = note.batch.texts[0][sections.header_start[index] : sections.header_end[index]].strip(" :")
        topic = sections.topics[sections.topic[index]]
        tells_apart = parent == ABSENT and uses[sections.topic[index]] == 1 and topic != "other"
        title = topic_title(topic) if tells_apart or not header else header
        entries.append(OutlineEntry(f"{anchor}-{index}", title, parent != ABSENT))
    return entries
