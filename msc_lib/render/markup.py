"""The one place where note text becomes HTML: it is escaped, and tags are put around given spans."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from msc_lib.text.batch import TextBatch

# "&" comes first. A browser would turn a raw CR into LF, and so change the text.
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}
_SURROGATE = re.compile("[\ud800-\udfff]")

Element = tuple[str, str]  # the HTML that goes before a span, and after it


@dataclass(frozen=True)
class Layer:
    """Spans that are sorted and do not overlap. Span `i` is put inside `elements[element[i]]`."""

    note: NDArray[np.integer]
    start: NDArray[np.integer]
    end: NDArray[np.integer]
    element: NDArray[np.integer]
    elements: Sequence[Element]

    @classmethod
    def of(cls, spans: Iterable[tuple[int, int, Element]]) -> "Layer":
        """For one note, from each span's start, end and element."""
        spans = list(spans)
        start, end = np.array([span[:2] for span in spans], np.int64).reshape(-1, 2).T
        return cls(np.zeros_like(start), start, end, np.arange(len(spans)), [span[2] for span in spans])


def mark_up_note(text: str, layers: Sequence[Layer], outer: Element) -> str:
    return str(mark_up(TextBatch([text]), layers, outer)[0].as_py())


def mark_up(batch: TextBatch, layers: Sequence[Layer], outer: Element) -> pa.StringArray:
    """One well-nested fragment for each note, inside `outer`. `layers` go from the innermost outwards.

    A span whose edge would cut an inner span grows to enclose it.
    """
    # Tags sort by position. At one position: <br>, closing tags from the inside out, opening tags from the outside in.
    ranks = 2 * len(layers) + 1
    line_breaks = _after_lone_carriage_returns(batch)
    tags, tag, key = ["<br>"], [np.zeros_like(line_breaks)], [line_breaks * ranks]
    inner: list[tuple[NDArray[np.int64], NDArray[np.int64]]] = []
    for depth, layer in enumerate(layers, 1):
        start, end = _enclosing(batch.bounds[layer.note] + layer.start, batch.bounds[layer.note] + layer.end, inner)
        kept = start < end
        inner.append((start[kept], end[kept]))
        opening = len(tags) + 2 * layer.element[kept].astype(np.int64)
        tags += [html for element in layer.elements for html in element]
        tag += [opening, opening + 1]
        key += [start[kept] * ranks + ranks - depth, end[kept] * ranks + depth]
    keys = np.concatenate(key)
    order = np.argsort(keys, kind="stable")
    position, rank = np.divmod(keys[order], ranks)

    # Between two notes, what closes belongs to the first and what opens to the second.
    note_end = np.searchsorted(2 * position + (rank > len(layers)), 2 * batch.bounds[1:], side="right")
    position = np.insert(position, note_end, batch.bounds[1:])
    following = pa.array([*tags, ""]).take(np.insert(np.concatenate(tag)[order], note_end, len(tags)))

    pieces = _split(batch, position)
    for character, escaped in _ESCAPES.items():
        pieces = pc.replace_substring(pieces, character, escaped)
    pieces = pc.binary_join_element_wise(pieces, following, "")
    by_note = pa.ListArray.from_arrays(np.append(0, note_end + np.arange(1, len(batch) + 1)), pieces)
    return pc.binary_join_element_wise(outer[0], pc.binary_join(by_note, ""), outer[1], "")


def _after_lone_carriage_returns(batch: TextBatch) -> NDArray[np.int64]:
    """An escaped CR breaks no line, so one with no LF after it in its note needs a <br>."""
    after = np.flatnonzero(batch.code_points == ord("\r")) + 1
    is_lone = np.isin(after, batch.bounds) | (batch.code_points.take(after, mode="clip") != ord("\n"))
    return after.compress(is_lone)


def _enclosing(
    start: NDArray[np.int64], end: NDArray[np.int64], inner: Sequence[tuple[NDArray[np.int64], NDArray[np.int64]]]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Moves each edge that lies inside an inner span out to that span's own edge."""
    for inner_start, inner_end in inner:
        if len(inner_start):
            for edge, target in ((start, inner_start), (end, inner_end)):
                before = np.maximum(np.searchsorted(inner_start, edge) - 1, 0)
                cuts = (inner_start[before] < edge) & (edge < inner_end[before])
                edge[cuts] = target[before[cuts]]
    start[1:] = np.maximum(start[1:], end[:-1])
    return start, end


def _split(batch: TextBatch, ends: NDArray[np.int64]) -> pa.StringArray:
    """The batch's text in pieces that end at these offsets, without a Python string for each."""
    text = "".join(batch.texts)
    try:
        encoded = text.encode()
    except UnicodeEncodeError:  # UTF-8 has no form for half a surrogate pair
        encoded = _SURROGATE.sub("\ufffd", text).encode()
    # Arrow counts bytes, so each offset moves on by the UTF-8 continuation bytes (10xxxxxx) before it.
    continuations = np.flatnonzero(np.frombuffer(encoded, np.uint8) & 0xC0 == 0x80)
    ends = ends + np.searchsorted(continuations - np.arange(len(continuations)), ends, side="right")
    offsets = pa.array(np.append(0, ends), pa.int32())
    return pa.StringArray.from_buffers(len(ends), offsets.buffers()[1], pa.py_buffer(encoded))
