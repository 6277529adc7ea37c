"""What a term correction would change in the published notes."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from random import Random
from typing import Any, NamedTuple

from msc_lib.coloring.corrections import CorrectedLayer, TermCorrection
from msc_lib.results.publication import count_notes
from msc_lib.results.term_corrections import current_corrections, parse_stored, possible_holders
from msc_lib.viewer.marks import Mark, mark_of
from msc_lib.viewer.results import Results

MOST_SEARCHED = 15_000  # notes; beyond these two limits the counts come from a sample
MOST_READ = 300
_EXAMPLES = 5
_CONTEXT = 70  # characters on each side of an example


class Example(NamedTuple):
    note_id: str
    category: str
    before: str
    words: str
    after: str


@dataclass
class Preview:
    published: int
    scale: float  # the published notes that each counted one stands for; 1 when the counts are exact
    holding: set[str] = field(default_factory=set)
    changed: set[str] = field(default_factory=set)
    replaced: Counter[tuple[str, Mark | None]] = field(default_factory=Counter)  # by words and present mark
    examples: list[Example] = field(default_factory=list)


def preview_correction(results: Results, draft: TermCorrection) -> Preview:
    generation = results.publication.generation
    published = count_notes(results.transaction, generation)
    share = min(MOST_SEARCHED / max(published, 1), 1)
    found = sorted(possible_holders(results.transaction, generation, [draft], share))
    chosen = Random(0).sample(found, min(len(found), MOST_READ))
    preview, mark = Preview(published, (len(found) / len(chosen) if found else 1) / share), mark_of(draft)
    for note, start, end, segments in _matches(results, draft, chosen):
        if not draft.in_longer_names and any(_is_longer_name(each, start, end) for each in segments):
            continue
        preview.holding.add(note.note_id)
        now: list[tuple[int, int, Mark | None]] = [
            (each.start_offset, each.end_offset, Mark(each.chapter, each.kind, each.code)) for each in segments
        ]
        if now == ([(start, end, mark)] if mark else []):
            continue
        for first, after, old in now or [(start, end, None)]:
            preview.replaced[" ".join(note.text[first:after].lower().split()), old] += 1
        if note.note_id not in preview.changed and len(preview.examples) < _EXAMPLES:
            parts = note.text[max(start - _CONTEXT, 0) : start], note.text[start:end], note.text[end : end + _CONTEXT]
            preview.examples.append(Example(note.note_id, note.category, *parts))
        preview.changed.add(note.note_id)
    return preview


def _is_longer_name(segment: Any, start: int, end: int) -> bool:
    return bool(
        segment.start_offset <= start
        and end <= segment.end_offset
        and segment.end_offset - segment.start_offset > end - start
    )


def _matches(results: Results, draft: TermCorrection, note_ids: list[str]) -> Iterator[tuple[Any, int, int, list[Any]]]:
    """Each place where the draft outranks the other corrections: its note, its offsets, and the segments there now."""
    others = current_corrections(results.transaction)
    layer = CorrectedLayer([*others, draft])
    for rows, notes in parse_stored(results.transaction, results.publication.generation, note_ids):
        segments = defaultdict(list)
        for each in results.rows("note_segments", note_ids=[row.note_id for row in rows], starts=None):
            segments[each.note_id].append(each)
        for first, after, correction in zip(*layer.find(notes, [row.category for row in rows]), strict=True):
            if correction == len(others):
                note = rows[notes.note[first]]
                start, end = int(notes.tokens.start[first]), int(notes.tokens.end[after - 1])
                there = [each for each in segments[note.note_id] if each.start_offset < end and start < each.end_offset]
                yield note, start, end, there
