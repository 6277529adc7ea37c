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
from msc_lib.text.compiled import compiled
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
        sentence = np.arange(len(sentences.note), dtype=np.int32).repeat(sentences.after - sentences.first)
        evidence = np.zeros((len(sentences.note), len(SUBJECTS)), np.float32)
        headers = np.zeros((len(outline.parent), len(SUBJECTS)), np.float32)
        for pieces in self._evidence.find(found, in_header):
            pieces.add_to(evidence, sentence)
            pieces.add_to(headers, outline.header)
        evidence[:, _SYMPTOMS] = headers[:, _SYMPTOMS] = 0  # codes.toml has sent each symptom to its organ system
        begins, is_item = beginnings(notes, sentences, outline)
        kind, share = outline.kind.take(outline.section), np.float32(self._strengths.opening)
        _lend_subjects(evidence, headers, outline.section, kind, begins, is_item, share)
        is_word = ~(in_header | notes.tokens.words.is_number.take(notes.tokens.word))
        return sentences, Reading(
            bounds=sentences.first.searchsorted(notes.tokens.bounds),
            evidence=evidence,
            headers=headers,
            outline=outline,
            begins=begins,
            words=np.add.reduceat(is_word, sentences.first),
        )


@compiled(allocates=False)
def _lend_subjects(
    evidence: Floats,
    headers: Floats,
    section: NDArray[np.int32],
    kind: NDArray[np.int8],
    begins: NDArray[np.int8],
    is_item: NDArray[np.bool_],
    share: np.float32,
) -> None:
    """A paragraph that opens with "# Pneumonia:", "Lungs:" or "2. Anemia." is about that to its end."""
    after = len(begins)
    for opening in range(len(begins) - 1, -1, -1):
        if begins[opening] == SENTENCE:
            continue
        if kind[opening] == NARRATIVE or kind[opening] == SURVEY:
            if is_item[opening]:
                _lend(evidence[opening], share, evidence[opening + 1 : after])
            if begins[opening] == SECTION:
                _lend(headers[section[opening]], share, evidence[opening:after])
        after = opening


@compiled()
def _lend(lender: Floats, share: np.float32, sentences: Floats) -> None:
    for subject in range(len(lender)):
        if lender[subject]:
            for at in range(len(sentences)):
                sentences[at, subject] += share * min(lender[subject], np.float32(1))


def _join(sentences: Sentences, odds: NDArray[np.float32]) -> Passages:
    chapter, sentence = np.divmod(np.flatnonzero((odds >= 0).T), len(odds))
    note, opens = sentences.note[sentence], np.ones(len(sentence) + 1, np.bool_)
    opens[1:-1] = (sentence[1:] != sentence[:-1] + 1) | (chapter[1:] != chapter[:-1]) | (note[1:] != note[:-1])
    bounds = opens.nonzero()[0]
    score = np.add.reduceat(1 / (1 + np.exp(-odds[sentence, chapter])), bounds[:-1]) / (bounds[1:] - bounds[:-1])
    order = (sentence[bounds[:-1]] * odds.shape[1] + chapter[bounds[:-1]]).argsort()
    first, last = bounds[order], bounds[order + 1] - 1
    return Passages(
        note=note[first],
        start=sentences.start[sentence[first]],
        end=sentences.end[sentence[last]],
        chapter=chapter[first].astype(np.int8),
        score=score[order].astype(np.float32),
    )
