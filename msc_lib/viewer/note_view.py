"""One note as the pages show it: its HTML with its passages, its legend and its outline."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from msc_lib.document import Note, Segment, findings_by_chapter
from msc_lib.render.legend import CSS_CLASSES, topic_title
from msc_lib.render.markup import Element, Layer
from msc_lib.render.page import render_for_reading
from msc_lib.text.batch import TextBatch
from msc_lib.text.sentences import boundaries, find_sentences
from msc_lib.text.tokens import SENTENCE, tokenize

Span = tuple[int, int]


class OutlineEntry(NamedTuple):
    anchor: str
    title: str
    nested: bool


@dataclass(frozen=True)
class NoteView:
    html: Markup
    counts: dict[str, int]  # problems that are present, by chapter, most first; 0 where it has only passages
    outline: list[OutlineEntry]
    stops: int  # what the reader steps through: the passages in focus, or else the matches


def view_note(
    note: Note,
    focus: str | None,
    title_of: Callable[[str], str] = topic_title,
    anchor: str = "section",
    at: Collection[int] = (),
) -> NoteView:
    """`at` has offsets to lead the reader to: within a passage in focus, or else where segments start."""
    if focus:
        passages = passages_of(note, focus)
        marked = [each for each in note.segments if each.chapter == focus]
        layers, stops = [Layer.of(_focus_pieces(note, passages, at))], len(passages)
    else:
        marked = note.segments
        matches = [each for each in marked if each.start in at]
        layers, stops = [Layer.of(_match_spans(matches)), Layer.of(_band_pieces(note))], len(matches)
    counts = dict(findings_by_chapter(note).most_common())
    counts |= dict.fromkeys(sorted({each.chapter for each in note.passages} - counts.keys()), 0)
    html = Markup(render_for_reading(replace(note, segments=marked), layers, anchor, title_of))
    return NoteView(html, counts, _outline(note, anchor, title_of), stops)


def view_excerpt(note: Note, start: int, end: int, segments: list[Segment]) -> Markup:
    """A part of the note, with those of these segments that lie within it."""
    inside = [each for each in segments if start <= each.start and each.end <= end]
    moved = [each._replace(start=each.start - start, end=each.end - start) for each in inside]
    return Markup(render_for_reading(Note(note.text[start:end], moved)))


def passages_of(note: Note, chapter: str, sentences: list[Span] | None = None) -> list[Span]:
    """The symptoms chapter and older results have none, so the sentences with a present problem stand in."""
    if passages := [(each.start, each.end) for each in note.passages if each.chapter == chapter]:
        return passages
    findings = [each.start for each in note.segments if each.chapter == chapter and each.is_finding]
    sentences = sentences or (sentences_of([note])[0] if findings else [])
    return sorted({sentence_at(sentences, offset) for offset in findings})


def sentences_of(notes: Sequence[Note]) -> list[list[Span]]:
    """Those of each note. One call for many notes is far quicker than a call for each."""
    batch = TextBatch([note.text for note in notes])
    tokens = tokenize(batch)
    boundary = boundaries(batch, tokens).copy()
    for note, (first, after) in zip(notes, pairwise(tokens.bounds.tolist()), strict=True):
        # No sentence runs over a section's start or holds its header, but a subsection's stays: "Mother: stroke".
        breaks = [each.start for each in note.sections]
        breaks += [each.header_end for each in note.sections if each.parent is None and each.header_end]
        after_break = first + np.searchsorted(tokens.start[first:after], breaks)
        boundary[after_break[after_break < after]] = SENTENCE
    sentences = find_sentences(batch, tokens, boundary)
    spans: list[list[Span]] = [[] for _ in notes]
    for index, start, end in zip(
        sentences.note.tolist(), sentences.start.tolist(), sentences.end.tolist(), strict=True
    ):
        spans[index].append((start, end))
    return spans


def sentence_at(sentences: list[Span], offset: int) -> Span:
    return sentences[max(bisect_right(sentences, offset, key=lambda each: each[0]) - 1, 0)]


def _match_spans(matches: list[Segment]) -> Iterator[tuple[int, int, Element]]:
    for number, each in enumerate(matches):
        target = "" if number else ' id="match"'
        yield each.start, each.end, (f'<span class="match" data-stop="{number}" tabindex="-1"{target}>', "</span>")


def _focus_pieces(note: Note, passages: list[Span], at: Collection[int]) -> Iterator[tuple[int, int, Element]]:
    """A passage is cut where a section starts, since HTML's elements cannot overlap."""
    wanted = min(at, default=-1)
    cuts = sorted({wanted, *(each.start for each in note.sections)})
    for number, (start, end) in enumerate(passages):
        for first, after in pairwise([start, *cuts[bisect_right(cuts, start) : bisect_left(cuts, end)], end]):
            target = ' id="match"' if first == wanted else ""
            yield first, after, (f'<span class="focus" data-stop="{number}" tabindex="-1"{target}>', "</span>")


def _band_pieces(note: Note) -> Iterator[tuple[int, int, Element]]:
    """Each stretch of text with the chapters whose passages hold it. static/reading.js draws the margin from them."""
    edges = {edge for each in note.passages for edge in (each.start, each.end)}
    cuts = sorted(edges | {each.start for each in note.sections})
    chapters: list[list[str]] = [[] for _ in cuts[1:]]
    for each in note.passages:
        for piece in range(bisect_left(cuts, each.start), bisect_left(cuts, each.end)):
            chapters[piece].append(CSS_CLASSES[each.chapter])
    for (start, end), classes in zip(pairwise(cuts), chapters, strict=True):
        if classes:
            yield start, end, (f'<span data-bands="{" ".join(classes)}">', "</span>")


def _outline(note: Note, anchor: str, title_of: Callable[[str], str]) -> list[OutlineEntry]:
    """A top-level section is listed by its topic, unless another has the same one. The rest are listed by header."""
    uses = Counter(each.topic for each in note.sections if each.parent is None)
    entries = []
    for index, each in enumerate(note.sections):
        header = (each.header or "").strip(" :")
        by_topic = each.parent is None and uses[each.topic] == 1 and each.topic != "other"
        title = title_of(each.topic) if by_topic or not header else header
        entries.append(OutlineEntry(f"{anchor}-{index}", title, each.parent is not None))
    return entries
