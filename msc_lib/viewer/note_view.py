"""One note as the pages show it: its HTML, with the sentences in focus, its legend and its outline."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from msc_lib.document import Note, findings_by_chapter
from msc_lib.render.legend import topic_title
from msc_lib.render.markup import Layer
from msc_lib.render.page import render_for_reading
from msc_lib.text.batch import TextBatch
from msc_lib.text.sentences import boundaries, find_sentences
from msc_lib.text.tokens import SENTENCE, tokenize

_FOCUS = ('<span class="focus" tabindex="-1">', "</span>")


class OutlineEntry(NamedTuple):
    anchor: str
    title: str
    nested: bool


@dataclass(frozen=True)
class NoteView:
    html: Markup
    counts: dict[str, int]  # problems that are present, by chapter, most first
    outline: list[OutlineEntry]


def view_note(note: Note, focus: str | None, anchor: str = "section") -> NoteView:
    around = [Layer.of((start, end, _FOCUS) for start, end in sentences_in_focus(note, focus))] if focus else []
    html = Markup(render_for_reading(note, around, anchor))
    return NoteView(html, dict(findings_by_chapter(note).most_common()), _outline(note, anchor))


def sentences_in_focus(note: Note, chapter: str) -> list[tuple[int, int]]:
    """The start and end of each sentence in which a problem of the chapter is present."""
    batch = TextBatch([note.text])
    tokens = tokenize(batch)
    boundary = boundaries(batch, tokens).copy()
    # No sentence runs over a section's start or holds its header, but a subsection's stays: "Mother: stroke".
    breaks = [each.start for each in note.sections]
    breaks += [each.header_end for each in note.sections if each.parent is None and each.header_end]
    after_break = np.searchsorted(tokens.start, breaks)
    boundary[after_break[after_break < len(boundary)]] = SENTENCE
    sentences = find_sentences(batch, tokens, boundary)
    findings = [each.start for each in note.segments if each.chapter == chapter and each.is_finding]
    chosen = np.unique(np.maximum(np.searchsorted(sentences.start, findings, side="right") - 1, 0))
    return list(zip(sentences.start[chosen].tolist(), sentences.end[chosen].tolist(), strict=True))


def _outline(note: Note, anchor: str) -> list[OutlineEntry]:
    """A top-level section is listed by its topic, unless another has the same one. The rest are listed by header."""
    uses = Counter(each.topic for each in note.sections if each.parent is None)
    entries = []
    for index, each in enumerate(note.sections):
        header = (each.header or "").strip(" :")
        by_topic = each.parent is None and uses[each.topic] == 1 and each.topic != "other"
        title = topic_title(each.topic) if by_topic or not header else header
        entries.append(OutlineEntry(f"{anchor}-{index}", title, each.parent is not None))
    return entries
