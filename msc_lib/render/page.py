"""Notes as HTML with our stylesheet, for the viewer and for the standalone page of `msc annotate`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from html import escape
from importlib.resources import files

from msc_lib.document import Note, Segment
from msc_lib.icd.chapters import CHAPTERS
from msc_lib.render.html import header_layer
from msc_lib.render.legend import CSS_CLASSES, LOOKS, TAGS, hover_text, look_of, topic_title
from msc_lib.render.markup import Element, Layer, mark_up_note
from msc_lib.render.terminal import UNSAFE

NOTE = ('<div class="note">', "</div>")
# What each way of marking means.
KEY = "".join(f'<li><span class="sample {look.name}">{escape(look.meaning)}</span></li>' for look in LOOKS.values())


def stylesheet() -> str:
    """A chapter's class gives an element its color and tag. A look's class gives its underline and its tag's form."""
    rules = [f'.{CSS_CLASSES[each.range]}{{--color:{each.color};--tag:"{TAGS[each.range]}"}}' for each in CHAPTERS]
    for look in LOOKS.values():
        label = '"' + look.tag.format('" var(--tag) "') + '"' if look.tag else "none"
        rules.append(f".{look.name}{{--underline:{look.underline};--label:{label}}}")
    return files(__package__).joinpath("note.css").read_text("utf-8") + "\n".join([*rules, ""])


def render_for_reading(
    note: Note, around: Sequence[Layer] = (), anchor: str = "section", title_of: Callable[[str], str] = topic_title
) -> str:
    """Section `i` gets the id `<anchor>-<i>`. The layers `around` enclose segments and headers."""
    marks = Layer.of((each.start, each.end, _mark(each)) for each in note.segments)
    return mark_up_note(note.text, [marks, header_layer(note), *around, _section_layer(note, anchor, title_of)], NOTE)


def render_page(notes: Iterable[tuple[str, Note]]) -> Iterator[str]:
    """The standalone page's parts in order, from each note's id and the note. Write them as UTF-8."""
    legend = "".join(
        f'<li title="{each.title} ({each.range})"><span class="tag {CSS_CLASSES[each.range]}"></span> {each.name}</li>'
        for each in CHAPTERS
    )
    yield f"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Colored notes</title><style>{stylesheet()}</style></head>
<body><main class="standalone"><section class="card"><h2>ICD-9 chapters</h2>
<ul>{legend}</ul><ul class="key">{KEY}</ul></section>
"""
    for number, (note_id, note) in enumerate(notes):
        html = f"<h2>Note {escape(note_id)}</h2>{render_for_reading(note, anchor=f'section-{number}')}"
        # The page goes to standard output, which may be a terminal.
        html = UNSAFE.sub(lambda found: f"&#{ord(found[0])};", html)
        yield f'<article class="card">{html}</article>\n'
    yield "</main></body></html>\n"


def _mark(segment: Segment) -> Element:
    classes = f"{CSS_CLASSES[segment.chapter]} {look_of(segment.kind, segment.assertion).name}"
    title = escape(hover_text(segment.chapter, segment.kind, segment.code, segment.assertion))
    return f'<mark class="{classes}" title="{title}">', "</mark>"


def _section_layer(note: Note, anchor: str, title_of: Callable[[str], str]) -> Layer:
    """Each span stops where the next section starts, so that sections and subsections form one flat layer."""
    spans = []
    for index, each in enumerate(note.sections):
        end = min([each.end, *(following.start for following in note.sections[index + 1 : index + 2])])
        level = "section" if each.parent is None else "subsection"
        opening = f'<span id="{anchor}-{index}" class="{level}" data-topic="{escape(title_of(each.topic))}">'
        spans.append((each.start, end, (opening, "</span>")))
    return Layer.of(spans)
