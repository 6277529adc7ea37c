"""Gives each sentence its chapters, and joins the runs of one chapter into passages."""

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.result import Segments
from msc_lib.icd.chapters import CHAPTER_RANGES
from msc_lib.parsed import ParsedNotes
from msc_lib.passages.result import Passages
from msc_lib.text.sentences import Sentences, find_sentences


def find_passages(notes: ParsedNotes, segments: Segments) -> Passages:
    sentences, bounds = find_sentences(notes.batch, notes.tokens, notes.boundary), notes.batch.bounds
    starts = bounds[sentences.note] + sentences.start
    sentence = np.searchsorted(starts, bounds[segments.note] + segments.start, "right") - 1
    scores = np.zeros((len(starts), len(CHAPTER_RANGES)), np.float32)
    np.maximum.at(scores, (sentence, segments.chapter), segments.score)
    scores[:, CHAPTER_RANGES.index("780-799")] = 0
    return _join(sentences, scores)


def _join(sentences: Sentences, scores: NDArray[np.float32]) -> Passages:
    chapter, sentence = np.nonzero(scores.T >= 0.5)
    opens = np.ones(len(sentence) + 1, np.bool_)
    opens[1:-1] = (np.diff(sentence) != 1) | (np.diff(chapter) != 0) | (np.diff(sentences.note[sentence]) != 0)
    bounds = np.flatnonzero(opens)
    score = np.add.reduceat(scores[sentence, chapter], bounds[:-1]) / np.diff(bounds)
    first, last, chapter = sentence[bounds[:-1]], sentence[bounds[1:] - 1], chapter[bounds[:-1]]
    order = np.argsort(first, kind="stable")
    return Passages(
        note=sentences.note[first[order]],
        start=sentences.start[first[order]],
        end=sentences.end[last[order]],
        chapter=chapter[order].astype(np.int8),
        score=score[order].astype(np.float32),
    )
