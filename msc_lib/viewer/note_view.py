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
from msc_lib.text.tokens import SENTENCE, tokenize

_FOCUS = ('<span class="focus" tabindex="-1">', "</span>")
_FINAL_PUNCTUATION = ".!?)]%\"'"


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
    tokens = tokenize(TextBatch([note.text]))
    opens_sentence = tokens.gap == SENTENCE
    # A subsection's header stays with its sentence, as in "Mother: stroke".
    breaks = [each.start for each in note.sections]
    breaks += [each.header_end for each in note.sections if each.parent is None and each.header_end]
    after_break = np.searchsorted(tokens.start, breaks)
    opens_sentence[after_break[after_break < len(tokens.start)]] = True
    first = np.flatnonzero(opens_sentence)
    last = np.append(first[1:], len(tokens.start)) - 1
    findings = [each.start for each in note.segments if each.chapter == chapter and each.is_finding]
    chosen = np.unique(np.maximum(np.searchsorted(tokens.start[first], findings, side="right") - 1, 0))
    spans = zip(tokens.start[first[chosen]].tolist(), tokens.end[last[chosen]].tolist(), strict=True)
    tails = ((start, end, note.text[end : end + 3]) for start, end in spans)
    return [(start, end + len(tail) - len(tail.lstrip(_FINAL_PUNCTUATION))) for start, end, tail in tails]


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
