"""What another version of a model would change in a sample of notes."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from msc_lib.document import Note
from msc_lib.models.files import Kind
from msc_lib.viewer.marks import Mark

SAMPLE_NOTES = 100
LONGEST_NOTE = 20_000  # characters


class Span(NamedTuple):
    """A segment or a section."""

    words: str  # of a section, its header
    label: str  # the chapter or topic
    mark: Mark | None = None
    assertion: str | None = None


class Change(NamedTuple):
    before: Span | None
    after: Span | None


@dataclass
class Changes:
    notes: int = 0
    changed_notes: int = 0
    rebilled_notes: int = 0  # whose predicted codes or chapters differ
    unchanged: int = 0  # spans
    counts: Counter[Change] = field(default_factory=Counter)
    examples: dict[Change, str] = field(default_factory=dict)  # a note id for each

    def by_label(self) -> list[tuple[str, int, int, int]]:
        """Each chapter or topic, with the spans that it gains, loses, and keeps with another code or assertion."""
        gained, lost, altered = Counter[str](), Counter[str](), Counter[str]()
        for (before, after), count in self.counts.items():
            if before and after and before.label == after.label:
                altered[after.label] += count
                continue
            if before:
                lost[before.label] += count
            if after:
                gained[after.label] += count
        return [(each, gained[each], lost[each], altered[each]) for each, _ in (gained + lost + altered).most_common()]


def compare(kind: Kind, notes: Iterable[tuple[str, Note, Note]]) -> Changes:
    """From each note's id, and the note as the current models and as the other version annotate it."""
    changes = Changes()
    for note_id, old, new in notes:
        before, after = dict(_SPANS[kind](old)), dict(_SPANS[kind](new))
        changes.notes += 1
        changes.changed_notes += before != after
        changes.rebilled_notes += _predicted(old) != _predicted(new)
        for place in sorted(before.keys() | after.keys()):
            change = Change(before.get(place), after.get(place))
            if change.before == change.after:
                changes.unchanged += 1
            else:
                changes.counts[change] += 1
                changes.examples.setdefault(change, note_id)
    return changes


def _predicted(note: Note) -> set[str]:
    return {*note.chapters, *(each.code for each in note.codes)}


_Placed = Iterator[tuple[tuple[int, int], Span]]


def _segments(note: Note) -> _Placed:
    for each in note.segments:
        mark = Mark(each.chapter, each.kind, each.code)
        yield (each.start, each.end), Span(_spelled(each.text), each.chapter, mark, each.assertion)


def _sections(note: Note) -> _Placed:
    """A section is told by its header, so that a new section does not also count as a change to the one before."""
    for each in note.sections:
        yield (each.start, each.header_end or each.start), Span(_spelled(each.header or ""), each.topic)


def _spelled(text: str) -> str:
    return " ".join(text.lower().split())


_SPANS: Mapping[Kind, Callable[[Note], _Placed]] = {"colorer": _segments, "sections": _sections}
