"""Colors notes with the paper's model."""

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.evidence.calibration import Scale
from msc_lib.coloring.mentions import Learned, Mentions
from msc_lib.coloring.paper.forward import ForwardPass
from msc_lib.coloring.paper.shape import CHAPTER_COUNT, WINDOW, Layout, median_places
from msc_lib.icd.chapters import NO_CHAPTER
from msc_lib.models.files import Model
from msc_lib.parsed import ParsedNotes
from msc_lib.text.compiled import compiled
from msc_lib.text.ragged import runs_within, spread
from msc_lib.text.stop_words import is_content
from msc_lib.text.words import Words

_WORDS_AT_ONCE = 4_000  # so that the layers' outputs stay in the processor's cache
_NEAR_ZERO = 1e-7


class PaperLayer:
    def __init__(self, model: Model) -> None:
        self._threshold = model.config["threshold"]
        self._note_scale = Scale(**model.config["note_scale"]) if "note_scale" in model.config else None
        self._vocabulary = Words.from_tensor(model.tensors["vocabulary"])
        self._network = ForwardPass(model.tensors)

    def read(self, notes: ParsedNotes, known: Mentions) -> Learned:
        tokens = notes.tokens
        content = np.flatnonzero(is_content(tokens.words)[tokens.word])
        rows, word = self._vocabulary.find(tokens.words) + 1, tokens.word[content]
        bounds = np.searchsorted(content, tokens.bounds)
        medians = np.zeros((len(notes.batch), CHAPTER_COUNT), np.float32)
        tag, score = np.empty(len(content), np.int8), np.zeros(len(tokens.word), np.float32)
        for run in runs_within(bounds, _WORDS_AT_ONCE):
            edges = bounds[run.start : run.stop + 1]
            layout, words = Layout.of(rows, word, edges[:-1], edges[1:]), slice(edges[0], edges[-1])
            phrases = self._network(layout)
            medians[run] = np.take_along_axis(phrases, median_places(phrases, layout.phrase_bounds), axis=0)
            tag[words], score[content[words]] = tag_words(
                phrases, layout.phrase_bounds, edges - edges[0], self._threshold
            )
        probabilities, predicted = self._chapters(medians)
        probabilities[np.diff(bounds) == 0] = predicted[np.diff(bounds) == 0] = False

        # A word's tag runs on over the stop words and numbers after it, if the next word has the same one.
        runs_on = np.append(tag[1:] == tag[:-1], False)[: len(tag)]
        runs_on[bounds[bounds > 0] - 1] = False
        tagged = np.flatnonzero(tag >= 0)
        after = np.where(runs_on[tagged], content[tagged + runs_on[tagged]], content[tagged] + 1)
        chapter = np.full(len(tokens.word), NO_CHAPTER, np.int8)
        chapter[spread(content[tagged], after)[0]] = np.repeat(tag[tagged], after - content[tagged])
        mentions = Mentions.from_tags(notes, chapter, score, opens=np.zeros(len(chapter), np.bool_))
        return Learned(mentions, probabilities, predicted)

    def _chapters(self, medians: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """Each note's probabilities, and the chapters that it is given."""
        if self._note_scale is None:
            return medians, medians >= self._threshold
        inside, chapters = medians.clip(_NEAR_ZERO, 1 - _NEAR_ZERO), np.arange(CHAPTER_COUNT)
        logits = np.log(inside / (1 - inside))
        return self._note_scale.probability(logits, chapters), self._note_scale.passes(logits, chapters)


@compiled()
def tag_words(
    phrases: NDArray[np.float32], phrase_bounds: NDArray[np.int64], bounds: NDArray[np.int64], threshold: float
) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Each word's chapter and score, by the paper's section 6.4: it takes a chapter when all of its phrases do.

    Word t is in the phrases that start from t-4 to t. Its score is the lowest of their probabilities.
    """
    label, strength = np.empty(len(phrases), np.int8), np.empty(len(phrases), np.float32)
    for phrase in range(len(phrases)):
        best, highest = 0, phrases[phrase, 0]
        for chapter in range(1, phrases.shape[1]):
            if phrases[phrase, chapter] > highest:
                best, highest = chapter, phrases[phrase, chapter]
        label[phrase], strength[phrase] = best if highest >= threshold else NO_CHAPTER, highest

    tag, score = np.empty(bounds[-1], np.int8), np.empty(bounds[-1], np.float32)
    for note in range(len(bounds) - 1):
        for word in range(bounds[note], bounds[note + 1]):
            own = phrase_bounds[note] + word - bounds[note]
            first, last = max(own - WINDOW + 1, phrase_bounds[note]), min(own, phrase_bounds[note + 1] - 1)
            agreed, lowest = label[last], strength[last]
            for phrase in range(first, last):
                agreed = agreed if label[phrase] == agreed else NO_CHAPTER
                lowest = min(lowest, strength[phrase])
            tag[word], score[word] = agreed, lowest
    return tag, score
