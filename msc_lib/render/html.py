"""HTML that needs no stylesheet: a note for Jupyter, and the marks that `colored_notes` draws for BI tools."""

from functools import cache
from html import escape

from msc_lib.document import Note, Segment
from msc_lib.render.legend import CHAPTER_OF, TAGS, TINTS, hover_text, look_of, topic_title
from msc_lib.render.markup import Layer, mark_up_note

_BOLD = ("<b>", "</b>")
_LABEL_STYLE = "font:600 9px/1 sans-serif;white-space:nowrap;user-select:none"


def render_for_notebook(note: Note) -> str:
    """With each segment's tag and each section's topic. It takes the notebook's own colors, light or dark."""
    marks = Layer.of((each.start, each.end, _tagged_mark(each)) for each in note.segments)
    topics = Layer.of(
        (each.header_start or each.start, each.end, (_topic_label(each.topic), ""))
        for each in note.sections
        if each.parent is None
    )
    # The classes stop MathJax 2 and 3 from reading the text between two dollar signs as a formula.
    opening = '<div class="tex2jax_ignore mathjax_ignore" style="white-space:pre-wrap;font:13px/1.8 monospace">'
    return mark_up_note(note.text, [marks, header_layer(note), topics], (opening, "</div>"))


def header_layer(note: Note) -> Layer:
    headers = ((each.header_start, each.header_end) for each in note.sections)
    return Layer.of((start, end, _BOLD) for start, end in headers if start is not None and end is not None)


@cache
def opening_mark(chapter: str, kind: str, code: str | None, assertion: str) -> str:
    look = look_of(kind, assertion)
    if look.name == "present":
        style = f"background:{TINTS[chapter]}"
    else:
        color = TINTS[chapter] if look.name == "related" else CHAPTER_OF[chapter].color
        style = f"background:none;color:inherit;border-bottom:{look.underline} {color}"
    return f'<mark title="{escape(hover_text(chapter, kind, code, assertion))}" style="{style}">'


def _tagged_mark(segment: Segment) -> tuple[str, str]:
    tag = look_of(segment.kind, segment.assertion).tag.format(TAGS[segment.chapter])
    label = f'<span style="{_LABEL_STYLE};margin:0 2px;vertical-align:3px">{tag}</span>' if tag else ""
    return opening_mark(segment.chapter, segment.kind, segment.code, segment.assertion), f"{label}</mark>"


def _topic_label(topic: str) -> str:
    style = f"{_LABEL_STYLE};margin-right:6px;padding:1px 5px;border:1px solid;border-radius:8px;opacity:.65"
    return f'<span style="{style}">{escape(topic_title(topic))}</span>'
