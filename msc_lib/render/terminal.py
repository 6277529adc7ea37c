"""Annotated notes in a terminal's colors."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rich.segment import Segment as Piece
from rich.segment import Segments as Pieces
from rich.style import Style

from msc_lib.annotator import Annotations
from msc_lib.icd.chapters import CHAPTERS
from msc_lib.render.legend import TAGS, TINTS, topic_title
from msc_lib.sections.result import ABSENT

# A note must not drive the terminal: controls, direction overrides and lone surrogates are shown as a symbol.
_UNSAFE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_STYLES = [f"#000000 on {tint}" for tint in TINTS]
_SEGMENT_STYLE, _HEADER_STYLE, _LABEL = range(3)
_Event = tuple[int, int, str]  # at this offset, one of the two styles becomes this, or this label is put in


def render_terminal(note_ids: Sequence[str], annotations: Annotations) -> Iterator[Pieces]:
    """Each note under its id and over its legend. Print with `Console.print(note, soft_wrap=True)`.

    They are ready pieces: Rich's `Text` would take longer to lay a note out than the models take to annotate it.
    """
    for note, note_id in enumerate(note_ids):
        events: list[_Event] = []
        counts: Counter[int] = Counter()
        if annotations.coloring is not None:
            segments = annotations.coloring.segments
            columns = (segments.start, segments.end, segments.chapter, segments.negated)
            for start, end, chapter, negated in _rows_of(note, segments.note, columns):
                style, tag = ("underline", f"no {TAGS[chapter]}") if negated else (_STYLES[chapter], TAGS[chapter])
                events += [(start, _SEGMENT_STYLE, style), (end, _SEGMENT_STYLE, ""), (end, _LABEL, f"[{tag}]")]
                counts[chapter] += 1
        if (sections := annotations.sections) is not None:
            outline = (sections.start, sections.header_start, sections.header_end, sections.parent, sections.topic)
            for start, header_start, header_end, parent, topic in _rows_of(note, sections.note, outline):
                if header_start != ABSENT:
                    events += [(header_start, _HEADER_STYLE, "bold"), (header_end, _HEADER_STYLE, "")]
                if parent == ABSENT:
                    label = _printable(f"<{topic_title(sections.topics[topic])}> ")
                    events.append((max(start, header_start), _LABEL, label))

        pieces = [Piece(_printable(f"Note {note_id}"), _style("bold reverse")), Piece("\n")]
        pieces += [*_styled(_printable(annotations.batch.texts[note]).rstrip(), events), Piece("\n\n")]
        for chapter, count in sorted(counts.items()):
            pieces.append(Piece(f" {TAGS[chapter]:4} ", _style(_STYLES[chapter])))
            pieces.append(Piece(f" {CHAPTERS[chapter].range} {CHAPTERS[chapter].name}: {count}\n"))
        yield Pieces([*pieces, Piece("\n")])


def _rows_of(note: int, notes: NDArray[np.int32], columns: Sequence[NDArray[Any]]) -> Iterator[tuple[int, ...]]:
    rows = slice(*np.searchsorted(notes, np.array([note, note + 1], notes.dtype)))
    return zip(*(column[rows].tolist() for column in columns), strict=True)


def _printable(text: str) -> str:
    """Offsets hold: the CR of a CRLF becomes a space rather than nothing."""
    return _UNSAFE.sub("\ufffd", text.replace("\r\n", " \n").replace("\r", "\n"))


def _styled(text: str, events: list[_Event]) -> Iterator[Piece]:
    at, styles = 0, ["", ""]
    for offset, kind, value in sorted(events, key=itemgetter(0)):
        if at < offset:
            style = _style(*styles)
            # A line's end is left plain, or the terminal would paint the next line as it scrolls.
            for part in re.split("(\n)", text[at:offset]) if style else [text[at:offset]]:
                yield Piece(part, None if part == "\n" else style)
            at = offset
        if kind == _LABEL:
            yield Piece(value, _style("dim"))
        else:
            styles[kind] = value
    yield Piece(text[at:])


@cache
def _style(*names: str) -> Style | None:
    return Style.parse(" ".join(names)) if any(names) else None
