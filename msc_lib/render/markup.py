"""Where note text becomes HTML: it is escaped, and tags are put around given spans.

The view `msc_data.note_html` escapes in the same way, in SQL.
"""

import html
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

_LONE_CARRIAGE_RETURN = re.compile("\r(?!\n)")
_SURROGATE = re.compile("[\ud800-\udfff]")

Element = tuple[str, str]  # the HTML that goes before a span, and after it
Span = tuple[int, int, Element]


@dataclass(frozen=True)
class Layer:
    """Spans that are sorted and do not overlap."""

    spans: Sequence[Span]

    @classmethod
    def of(cls, spans: Iterable[Span]) -> "Layer":
        return cls(list(spans))


def mark_up_note(text: str, layers: Sequence[Layer], outer: Element) -> str:
    """One well-nested fragment, inside `outer`. `layers` go from the innermost outwards.

    A span whose edge would cut an inner span grows to enclose it.
    """
    # Tags sort by position. At one position: <br>, closing tags from the inside out, opening tags from the outside in.
    # An escaped CR breaks no line, so one with no LF after it needs the <br>.
    tags = [(found.end(), 0, "<br>") for found in _LONE_CARRIAGE_RETURN.finditer(text)]
    inner: list[list[Span]] = []
    for depth, layer in enumerate(layers, 1):
        inner.append(list(_enclosing(layer.spans, inner)))
        for start, end, (opening, closing) in inner[-1]:
            tags += [(start, 2 * len(layers) + 1 - depth, opening), (end, depth, closing)]
    text = _SURROGATE.sub("\ufffd", text)  # UTF-8 has no form for half a surrogate pair
    pieces, done = [outer[0]], 0
    for position, _, tag in [*sorted(tags), (len(text), 0, outer[1])]:
        # A browser would turn a raw CR into LF, and so change the text.
        pieces += [html.escape(text[done:position], quote=False).replace("\r", "&#13;"), tag]
        done = position
    return "".join(pieces)


def _enclosing(spans: Sequence[Span], inner: Sequence[Sequence[Span]]) -> Iterator[Span]:
    """Moves each edge that lies inside an inner span out to that span's own edge."""
    last_end = 0
    for start, end, element in spans:
        for layer in inner:
            start, end = _around(layer, start)[0], _around(layer, end)[1]
        if max(start, last_end) < end:
            yield max(start, last_end), end, element
        last_end = end


def _around(spans: Sequence[Span], position: int) -> tuple[int, int]:
    """The edges of the span that the position would cut, or else the position twice."""
    before = bisect_left(spans, (position,)) - 1
    return spans[before][:2] if before >= 0 and position < spans[before][1] else (position, position)
