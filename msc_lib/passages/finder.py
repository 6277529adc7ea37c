"""Gives each sentence its chapters, and joins the runs of one chapter into passages."""

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.billing.serving import Found
from msc_lib.icd.chapters import CHAPTER_RANGES
from msc_lib.models.files import Model
from msc_lib.passages.context import Reading, log_odds
from msc_lib.passages.evidence import EvidenceFinder, Floats
from msc_lib.passages.layout import SECTION, SENTENCE, Outline, beginnings
from msc_lib.passages.lexicon import SUBJECTS
from msc_lib.passages.result import Passages
from msc_lib.passages.site_words import SiteWords
from msc_lib.passages.weights import NARRATIVE, SURVEY, Strengths, Weights
from msc_lib.sections.result import ABSENT
from msc_lib.text.sentences import Sentences, find_sentences

_SYMPTOMS = CHAPTER_RANGES.index("780-799")


class PassageFinder:
    """A note's passages depend on that note alone."""

    def __init__(self, colorer: Model) -> None:
        self._strengths = Strengths()
        self._evidence = EvidenceFinder(self._strengths, SiteWords.of(colorer))

    def find(self, found: Found) -> Passages:
        sentences, reading = self.read(found)
        return _join(sentences, log_odds(reading, Weights()))

    def read(self, found: Found) -> tuple[Sentences, Reading]:
        notes = found.notes
        sentences = find_sentences(notes.batch, notes.tokens, notes.boundary)
        outline = Outline.of(notes, sentences)
        in_header = outline.header != ABSENT
        sentence = np.repeat(np.arange(len(sentences.note), dtype=np.int32), sentences.after - sentences.first)
        evidence = np.zeros((len(sentences.note), len(SUBJECTS)), np.float32)
        headers = np.zeros((len(outline.parent), len(SUBJECTS)), np.float32)
        for pieces in self._evidence.find(found, in_header):
            pieces.add_to(evidence, sentence)
            pieces.add_to(headers, outline.header)
        evidence[:, _SYMPTOMS] = headers[:, _SYMPTOMS] = 0  # codes.toml has sent each symptom to its organ system
        begins, is_item = beginnings(notes, sentences, outline)
        self._lend_subjects(evidence, headers, outline, begins, is_item)
        is_word = ~(in_header | notes.tokens.words.is_number[notes.tokens.word])
        return sentences, Reading(
            bounds=np.searchsorted(sentences.note, np.arange(len(notes.batch) + 1)),
            evidence=evidence,
            headers=headers,
            outline=outline,
            begins=begins,
            words=np.add.reduceat(is_word, sentences.first),
        )

    def _lend_subjects(
        self, evidence: Floats, headers: Floats, outline: Outline, begins: NDArray[np.int8], is_item: NDArray[np.bool_]
    ) -> None:
        """A paragraph that opens with "# Pneumonia:", "Lungs:" or "2. Anemia." is about that to its end."""
        opening = np.maximum.accumulate(np.where(begins == SENTENCE, 0, np.arange(len(begins))))
        lends = np.isin(outline.kind, (NARRATIVE, SURVEY))[outline.section]
        in_item = lends & is_item[opening] & (begins == SENTENCE)
        evidence[in_item] += self._strengths.opening * np.minimum(evidence[opening[in_item]], 1)
        headed = lends & (begins[opening] == SECTION)
        evidence[headed] += self._strengths.opening * np.minimum(headers[outline.section[headed]], 1)


def _join(sentences: Sentences, odds: NDArray[np.float32]) -> Passages:
    chapter, sentence = np.nonzero(odds.T >= 0)
    opens = np.ones(len(sentence) + 1, np.bool_)
    opens[1:-1] = (np.diff(sentence) != 1) | (np.diff(chapter) != 0) | (np.diff(sentences.note[sentence]) != 0)
    bounds = np.flatnonzero(opens)
    score = np.add.reduceat(1 / (1 + np.exp(-odds[sentence, chapter])), bounds[:-1]) / np.diff(bounds)
    first, last, chapter = sentence[bounds[:-1]], sentence[bounds[1:] - 1], chapter[bounds[:-1]]
    order = np.argsort(first, kind="stable")
    return Passages(
        note=sentences.note[first[order]],
        start=sentences.start[first[order]],
        end=sentences.end[last[order]],
        chapter=chapter[order].astype(np.int8),
        score=score[order].astype(np.float32),
    )
