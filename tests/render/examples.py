"""Annotations to render: drawn at random, or marked inline as `[390-459 chest pain]`."""

import re
from dataclasses import fields, replace
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
from hypothesis import strategies as st

from msc_lib.annotator import Annotations
from msc_lib.icd.chapters import CHAPTER_RANGES
from msc_lib.text.batch import TextBatch
from msc_lib.viewer.stored import stored_annotations

MARK = re.compile(r"\[(no )?(\d{3}-\d{3}) (.*?)\]", re.S)


def segment(start, end, chapter="390-459", negated=False):
    return SimpleNamespace(start_offset=start, end_offset=end, chapter=chapter, score=0.9, negated=negated)


def section(start, end, header=(None, None), topic="plan", parent=None):
    span = {"start_offset": start, "end_offset": end, "header_start": header[0], "header_end": header[1]}
    return SimpleNamespace(**span, topic=topic, score=0.9, parent=parent)


def marked(text, sections=()):
    segments = []
    while match := MARK.search(text):
        segments.append(segment(match.start(), match.start() + len(match[3]), match[2], bool(match[1])))
        text = text[: match.start()] + match[3] + text[match.end() :]
    return stored_annotations(text, segments, sections)


@st.composite
def annotated_note(draw):
    """Any text, with segments, sections and headers that pay no heed to each other."""
    text = draw(st.text(st.sampled_from("<>&\r\n\"'\x1b ;#a") | st.characters(codec="utf-8"), min_size=1, max_size=40))
    cuts = st.sets(st.integers(0, len(text)))
    segments = [
        segment(start, end, draw(st.sampled_from(CHAPTER_RANGES)), draw(st.booleans()))
        for start, end in pairwise(sorted(draw(cuts)))
        if draw(st.booleans())
    ]
    sections = [
        section(start, end, (start, draw(st.integers(start + 1, end))) if draw(st.booleans()) else (None, None))
        for start, end in pairwise(sorted(draw(cuts) | {0, len(text)}))
    ]
    return stored_annotations(text, segments, sections)


def batch_of(notes):
    def joined(parts):
        names = [field.name for field in fields(parts[0]) if isinstance(getattr(parts[0], field.name), np.ndarray)]
        columns = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
        columns["note"] = np.repeat(np.arange(len(parts), dtype=np.int32), [len(part.note) for part in parts])
        return replace(parts[0], **columns)

    return Annotations(
        TextBatch([note.batch.texts[0] for note in notes]),
        replace(notes[0].coloring, segments=joined([note.coloring.segments for note in notes])),
        joined([note.sections for note in notes]),
    )
