"""Annotated notes in a terminal's colors."""

import re
from collections.abc import Iterator
from functools import cache
from operator import itemgetter

from rich.segment import Segment as Piece
from rich.segment import Segments as Pieces
from rich.style import Style

from msc_lib.document import Note, Segment, findings_by_chapter
from msc_lib.render.legend import CHAPTER_OF, TAGS, TINTS, look_of, topic_title

# A note must not command the terminal: these are controls, direction overrides and halves of surrogate pairs.
UNSAFE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_FILLS = {chapter: f"#000000 on {tint}" for chapter, tint in TINTS.items()}
_SEGMENT_STYLE, _HEADER_STYLE, _LABEL = range(3)
_Event = tuple[int, int, str]  # an offset, what changes there, and the new style or the label to insert


def render_terminal(note_id: str, note: Note) -> Pieces:
    """The note, under its id and over its legend. Print it with `Console.print(pieces, soft_wrap=True)`.

    Rich's `Text` is not used because it takes longer to lay a note out than the models take to annotate it.
    """
    events = [event for segment in note.segments for event in _segment_events(segment)]
    for section in note.sections:
        if section.header_start is not None and section.header_end is not None:
            events += [(section.header_start, _HEADER_STYLE, "bold"), (section.header_end, _HEADER_STYLE, "")]
        if section.parent is None:
            label = _printable(f"<{topic_title(section.topic)}> ")
            events.append((section.header_start or section.start, _LABEL, label))

    pieces = [Piece(_printable(f"Note {note_id}"), _style("bold reverse")), Piece("\n")]
    pieces += [*_styled(_printable(note.text).rstrip(), events), Piece("\n\n")]
    findings = findings_by_chapter(note)
    for chapter in sorted({segment.chapter for segment in note.segments if segment.kind == "problem"}):
        pieces.append(Piece(f" {TAGS[chapter]:4} ", _style(_FILLS[chapter])))
        pieces.append(Piece(f" {chapter} {CHAPTER_OF[chapter].name}: {findings[chapter]} present\n"))
    return Pieces([*pieces, Piece("\n")])


def _segment_events(segment: Segment) -> Iterator[_Event]:
    look = look_of(segment.kind, segment.assertion)
    style = {"present": _FILLS[segment.chapter], "related": "italic"}.get(look.name, "underline")
    yield from ((segment.start, _SEGMENT_STYLE, style), (segment.end, _SEGMENT_STYLE, ""))
    if look.tag:  # a terminal has no hover, so the code stands beside the tag
        label = " ".join(filter(None, (look.tag.format(TAGS[segment.chapter]), segment.code)))
        yield segment.end, _LABEL, _printable(f"[{label}]")


def _printable(text: str) -> str:
    """It keeps the text's length, so that offsets hold: the CR of a CRLF becomes a space."""
    return UNSAFE.sub("\ufffd", text.replace("\r\n", " \n").replace("\r", "\n"))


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
