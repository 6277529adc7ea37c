"""One chapter's passages through the notes of an admission, with what was copied forward shown once."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from msc_lib.document import Note
from msc_lib.viewer.note_view import Span, passages_of, sentences_of

# A shorter sentence, such as "In sinus rhythm.", can come back by itself, and that it came back is news.
_FEWEST_WORDS_OF_A_SURE_COPY = 8


@dataclass
class Excerpt:
    start: int
    end: int
    topic: str | None
    copies: list[int]  # the later notes that repeat it, by their place in the admission


def digest(notes: Sequence[Note], categories: Sequence[str], chapter: str) -> list[list[Excerpt]]:
    """For each note, in time order, the sentences of the chapter's passages that no earlier note had.

    A short sentence is a copy only of the note just before, or of the last one of the same category.
    """
    first_seen: dict[object, tuple[int, Excerpt]] = {}
    last_of_category: dict[str, int] = {}
    fresh: list[list[Excerpt]] = []
    for place, (note, category, sentences) in enumerate(zip(notes, categories, sentences_of(notes), strict=True)):
        fresh.append([])
        neighbors = {place - 1, last_of_category.get(category)}
        for start, end in _sentences_in_passages(note, chapter, sentences):
            words = note.text[start:end].casefold().split()
            # "Diabetes." says one thing in the family history, and another in the patient's own.
            key = (*words, *(each.assertion for each in note.segments if start <= each.start < end))
            origin, earlier = first_seen.get(key, (place, None))
            is_sure = len(words) >= _FEWEST_WORDS_OF_A_SURE_COPY
            if earlier and origin < place and (is_sure or {origin, *earlier.copies} & neighbors):
                if place not in earlier.copies[-1:]:
                    earlier.copies.append(place)
            else:
                fresh[-1].append(Excerpt(start, end, _topic_at(note, start), []))
                first_seen[key] = place, fresh[-1][-1]
        last_of_category[category] = place
    return [_joined(note, excerpts) for note, excerpts in zip(notes, fresh, strict=True)]


def _sentences_in_passages(note: Note, chapter: str, sentences: list[Span]) -> Iterator[Span]:
    passages = passages_of(note, chapter, sentences)
    starts = [start for start, _ in sentences]
    headers = [(each.start, each.header_end) for each in note.sections if each.parent is None and each.header_end]
    for start, end in passages:
        for first, after in pairwise([start, *starts[bisect_right(starts, start) : bisect_left(starts, end)], end]):
            if not any(since <= first < until for since, until in headers):  # the excerpt's topic stands for it
                yield first, first + len(note.text[first:after].rstrip())


def _topic_at(note: Note, offset: int) -> str | None:
    return next((each.topic for each in note.sections if each.parent is None and each.start <= offset < each.end), None)


def _joined(note: Note, sentences: list[Excerpt]) -> list[Excerpt]:
    """Neighbors of one section make one excerpt, if the same notes repeat them."""
    excerpts: list[Excerpt] = []
    for each in sentences:
        last = excerpts[-1] if excerpts else None
        is_alike = last is not None and (last.topic, last.copies) == (each.topic, each.copies)
        if last and is_alike and not note.text[last.end : each.start].strip():
            last.end = each.end
        else:
            excerpts.append(each)
    return excerpts
