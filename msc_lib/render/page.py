"""A standalone HTML page of annotated notes, written as they come."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape

from msc_lib.annotator import Annotations
from msc_lib.icd.chapters import CHAPTERS
from msc_lib.render.reading import render_for_reading, stylesheet


def render_page(batches: Iterable[tuple[Sequence[str], Annotations]]) -> Iterator[str]:
    """The page's parts in order, from batches of note ids and their annotations. Write them as UTF-8."""
    legend = "".join(
        f'<li title="{each.title} ({each.range})"><span class="tag c{index}"></span> {each.name}</li>'
        for index, each in enumerate(CHAPTERS)
    )
    yield f"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Colored notes</title><style>{stylesheet()}</style></head>
<body><main class="standalone"><section class="card"><h2>ICD-9 chapters</h2>
<ul>{legend}<li>A dotted line marks a negated finding.</li></ul></section>
"""
    for number, (note_ids, annotations) in enumerate(batches):
        for note_id, note in zip(note_ids, render_for_reading(annotations, anchor=f"section-{number}"), strict=True):
            yield f'<article class="card"><h2>Note {escape(note_id)}</h2>{note}</article>\n'
    yield "</main></body></html>\n"
