"""Notes to render: drawn at random, or marked inline as `[390-459 chest pain]` or `[absent 460-519 J45 asthma]`."""

import re
from itertools import pairwise

import numpy as np
from hypothesis import strategies as st

from msc_lib.annotator import Annotations
from msc_lib.assertion.values import ASSERTIONS
from msc_lib.coloring.result import KINDS, NO_CODE, Coloring, Segments
from msc_lib.document import Note, Section, Segment
from msc_lib.icd.chapters import CHAPTER_RANGES
from msc_lib.render.legend import LOOKS
from msc_lib.sections.result import ABSENT, Sections
from msc_lib.text.batch import TextBatch

MARK = re.compile(r"\[(?:([a-z]+) )?(\d{3}-\d{3}) (?:([A-Z]\d\d[.\d]*) )?(.*?)\]", re.S)
EVERY_LOOK = (
    "[390-459 I50.9 CHF] on [related 390-459 digoxin], no [absent 460-519 J45 asthma], maybe [possible 390-459 MI]; "
    "call if [hypothetical 780-799 fever]; son has [family 240-279 gout]"
)


def segment(start, end, chapter, look, code):
    kind, assertion = (look, "present") if look == "related" else ("problem", look)
    return Segment("", start, end, chapter, 0.9, look == "absent", kind, code, assertion)


def section(start, end, header=(None, None), topic="plan", parent=None):
    return Section("", start, end, *header, topic, 0.9, parent)


def note_of(text, *layers):
    return Note(text, *([span._replace(text=text[span.start : span.end]) for span in spans] for spans in layers))


def marked(text, sections=()):
    segments = []
    while match := MARK.search(text):
        look, chapter, code, words = match.groups()
        segments.append(segment(match.start(), match.start() + len(words), chapter, look or "present", code))
        text = text[: match.start()] + words + text[match.end() :]
    return note_of(text, segments, sections)


@st.composite
def annotated_note(draw):
    """Any text, with segments, sections and headers that pay no heed to each other."""
    text = draw(st.text(st.sampled_from("<>&\r\n\"'\x1b ;#a") | st.characters(codec="utf-8"), max_size=40))
    cuts = st.sets(st.integers(0, len(text)))
    meanings = st.tuples(*map(st.sampled_from, (CHAPTER_RANGES, list(LOOKS), [None, "I50.9", "J45"])))
    segments = [segment(*span, *draw(meanings)) for span in pairwise(sorted(draw(cuts))) if draw(st.booleans())]
    sections = [
        section(start, end, (start, draw(st.integers(start + 1, end))) if draw(st.booleans()) else (None, None))
        for start, end in pairwise(sorted(draw(cuts) | {0, len(text)}))
    ]
    return note_of(text, segments, sections)


def batch_of(notes):
    """The columns that the stages would give for these notes."""

    def columns(name, numbers, **names):
        rows = [span._asdict() | {"note": at} for at, note in enumerate(notes) for span in getattr(note, name)]
        found = {key: [ABSENT if row[key] is None else row[key] for row in rows] for key in ("note", *numbers)}
        for key, known in names.items():
            found[key] = [known.index(row[key]) if row[key] else NO_CODE for row in rows]
        scores = np.array([row["score"] for row in rows], np.float32)
        return {key: np.array(values, np.int32) for key, values in found.items()} | {"score": scores}

    codes = sorted({each.code for note in notes for each in note.segments} - {None})
    topics = sorted({each.topic for note in notes for each in note.sections})
    segments = columns(
        "segments", ("start", "end"), chapter=CHAPTER_RANGES, kind=KINDS, assertion=ASSERTIONS, code=codes
    )
    sections = columns("sections", ("start", "end", "header_start", "header_end", "parent"), topic=topics)
    segments["term"] = np.zeros_like(segments["note"])
    sections |= {"header": np.full_like(sections["note"], ABSENT), "known_header": sections["note"] < 0}
    predicted = np.array([[each in note.chapters for each in CHAPTER_RANGES] for note in notes])
    return Annotations(
        TextBatch([note.text for note in notes]),
        Coloring(predicted.astype(np.float32), predicted, Segments(**segments, codes=codes, terms=[""])),
        Sections(**sections, topics=topics, headers=()),
    )
