"""The one place where note text becomes HTML: it is escaped, and tags are put around given spans."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from msc_lib.text.batch import TextBatch
from msc_lib.text.compiled import njit

_CR, _LF, _AMPERSAND, _LT, _GT = map(ord, "\r\n&<>")
# A parser turns a raw CR into LF, and an escaped one breaks no line: so a CR that stands alone also gets a <br>.
_ESCAPES = ("&amp;", "&lt;", "&gt;", "&#13;", "&#13;<br>")
_ESCAPED_AMPERSAND, _ESCAPED_LT, _ESCAPED_GT, _CR_BEFORE_LF, _LONE_CR = range(len(_ESCAPES))
_BLOCK = 64
_LONGEST_ESCAPE = max(map(len, _ESCAPES))


@dataclass(frozen=True)
class Layer:
    """Spans that are sorted and do not overlap. Span `i` is put between `openings[opening[i]]` and `closing`."""

    note: NDArray[np.integer]
    start: NDArray[np.integer]
    end: NDArray[np.integer]
    opening: NDArray[np.integer]
    openings: Sequence[str]
    closing: str


def mark_up(batch: TextBatch, opening: str, layers: Sequence[Layer], closing: str) -> pa.StringArray:
    """One well-nested fragment for each note. `layers` go from the innermost outwards.

    A span whose edge would cut an inner span grows to enclose it.
    """
    # A gap of one position after each note tells the end of one note from the start of the next.
    origins = batch.bounds + np.arange(len(batch.bounds))
    depth = len(layers) + 1
    pieces = [*_ESCAPES, opening, closing]
    # Tags sort by position, then: closings from the inside out, openings from the outside in, the note's closing.
    slots = 2 * depth
    keys = [origins[:-1] * slots, (origins[1:] - 1) * slots + slots - 1]
    tags = [np.full(len(batch), len(_ESCAPES)), np.full(len(batch), len(_ESCAPES) + 1)]
    inner: list[tuple[NDArray[np.int64], NDArray[np.int64]]] = []
    for level, layer in enumerate(layers, 1):
        start, end = _enclosing(origins[layer.note] + layer.start, origins[layer.note] + layer.end, inner)
        kept = start < end
        inner.append((start[kept], end[kept]))
        keys += [start[kept] * slots + slots - 1 - level, end[kept] * slots + level]
        tags += [layer.opening[kept].astype(np.int64) + len(pieces) + 1, np.full(kept.sum(), len(pieces))]
        pieces += [layer.closing, *layer.openings]

    key = np.concatenate(keys)
    order = np.argsort(key, kind="stable")
    encoded = [piece.encode() for piece in pieces]
    piece_bounds = np.cumsum([0, *map(len, encoded)])
    piece_bytes = np.frombuffer(b"".join(encoded), np.uint8)
    offsets, content = _write(
        batch.code_points, batch.bounds, key[order] // slots, np.concatenate(tags)[order], piece_bytes, piece_bounds
    )
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(content)]
    return pa.Array.from_buffers(pa.large_string(), len(batch), buffers).cast(pa.string())


def _enclosing(
    start: NDArray[np.int64], end: NDArray[np.int64], inner: Sequence[tuple[NDArray[np.int64], NDArray[np.int64]]]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    for inner_start, inner_end in inner:
        if len(inner_start):
            for edge, target in ((start, inner_start), (end, inner_end)):
                before = np.maximum(np.searchsorted(inner_start, edge) - 1, 0)
                cuts = (inner_start[before] < edge) & (edge < inner_end[before])
                edge[cuts] = target[before[cuts]]
    start[1:] = np.maximum(start[1:], end[:-1])
    return start, end


@njit(cache=True, nogil=True)
def _is_plain(character: int) -> bool:
    """It is written as its own one byte."""
    return (character < 0x80) & (character != _CR) & (character != _AMPERSAND) & (character != _LT) & (character != _GT)


@njit(cache=True, nogil=True, _nrt=False)
def _copy_plain(text: NDArray[np.uint32], out: NDArray[np.uint8]) -> int:
    """Copies the characters before the first that is not plain, and says how many. It may write past them."""
    for first in range(0, len(text), _BLOCK):
        block, target, all_plain = text[first : first + _BLOCK], out[first:], True
        for at in range(len(block)):  # with no early exit, so that it compiles to vector instructions
            target[at] = block[at]
            all_plain &= _is_plain(block[at])
        if not all_plain:
            while _is_plain(text[first]):
                first += 1
            return first
    return len(text)


@njit(cache=True, nogil=True, _nrt=False)
def _write_utf8(character: int, out: NDArray[np.uint8], size: int) -> int:
    """For one beyond ASCII. Returns the new size."""
    if 0xD800 <= character <= 0xDFFF:  # UTF-8 has no form for half a surrogate pair
        character = 0xFFFD
    trailing = 1 + (character >= 0x800) + (character >= 0x10000)
    out[size] = (0xFF80 >> trailing) & 0xFF | character >> 6 * trailing
    for byte in range(1, trailing + 1):
        out[size + byte] = 0x80 | (character >> 6 * (trailing - byte)) & 0x3F
    return size + trailing + 1


@njit(cache=True, nogil=True)
def _write(
    text: NDArray[np.uint32],
    bounds: NDArray[np.int64],
    positions: NDArray[np.int64],
    tags: NDArray[np.int64],
    piece_bytes: NDArray[np.uint8],
    piece_bounds: NDArray[np.int64],
) -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
    # Unsigned indexes spare the check for a negative one, in the loops that see every byte.
    capacity = len(text)
    for at in range(len(text)):
        capacity += _LONGEST_ESCAPE * (not _is_plain(text[at]))
    for tag in tags:
        capacity += piece_bounds[tag + 1] - piece_bounds[tag]
    out = np.empty(capacity, np.uint8)
    offsets = np.zeros(len(bounds), np.int64)
    size = event = 0
    for note in range(len(bounds) - 1):
        at, last = bounds[note], bounds[note + 1]
        while event < len(tags) and positions[event] - note <= last:
            stop = positions[event] - note
            plain = _copy_plain(text[at:stop], out[size:])
            at, size = at + plain, size + plain
            if at == stop:
                piece, event = tags[event], event + 1
            else:
                character, at = int(text[at]), at + 1
                if character >= 0x80:
                    size = _write_utf8(character, out, size)
                    continue
                if character == _CR:
                    piece = _CR_BEFORE_LF if at < last and text[at] == _LF else _LONE_CR
                else:
                    piece = _ESCAPED_LT if character == _LT else _ESCAPED_GT if character == _GT else _ESCAPED_AMPERSAND
            for byte in range(piece_bounds[piece], piece_bounds[piece + 1]):
                out[np.uint64(size)] = piece_bytes[np.uint64(byte)]
                size += 1
        offsets[note + 1] = size
    return offsets, out[:size]
