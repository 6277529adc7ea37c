"""From colored words to colored phrases: a diagnosis is one segment, and a word that names none is no segment."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.evidence.calibration import Scale
from msc_lib.coloring.evidence.forward import Logits
from msc_lib.coloring.mentions import peaks_of
from msc_lib.coloring.settings import PhraseSettings
from msc_lib.icd.chapters import NO_CHAPTER
from msc_lib.parsed import ParsedNotes
from msc_lib.text.ragged import row_of
from msc_lib.text.tokens import PAUSE
from msc_lib.text.words import UNKNOWN, Words

_RANK = np.float32(100)  # more than any logit, so that in choosing a head the kind of word comes before its logit
_BRIDGES = Words.of(["of", "in", "s", "de", "del", "en"])  # a phrase may cross one, as "dolor de cabeza" does
# These part two problems, as in "tos y fiebre", or deny one.
_NEVER_COLORED = Words.of(["and", "or", "nor", "no", "with", "without", "y", "e", "o", "u", "ni", "con", "sin"])


@dataclass(frozen=True)
class Phrases:
    """For each token."""

    chapter: NDArray[np.int8]  # of its phrase, or NO_CHAPTER
    score: NDArray[np.float32]
    margin: NDArray[np.float32]  # logits by which it passes its chapter's cutoff


def color_phrases(notes: ParsedNotes, logits: Logits, scale: Scale, settings: PhraseSettings) -> Phrases:
    """A phrase has the chapter of its head, which names the diagnosis: "laceration" in "bladder laceration"."""
    tokens, margin = notes.tokens, logits.token - np.array(scale.cutoffs, np.float32).take(logits.chapter)
    at = (margin >= 0).nonzero()[0]
    at = at[(_NEVER_COLORED.find(tokens.words) == UNKNOWN)[tokens.word[at]]]
    word, own, logit = tokens.word[at], logits.chapter[at], logits.token[at]
    share = logits.title_share[word]
    is_diagnosis = ((share > settings.partial_share) | (share == 0)) & ~tokens.words.is_number[word]
    bounds = _phrase_bounds(notes, at, own, is_diagnosis)
    head = peaks_of(logit + _RANK * is_diagnosis, bounds)
    kept = is_diagnosis[head] | (margin[at[head]] >= settings.partial_penalty)

    phrase = row_of(bounds)
    chapter, score = np.full(len(tokens.word), NO_CHAPTER, np.int8), np.zeros(len(tokens.word), np.float32)
    chapter[at], score[at] = np.where(kept, own[head], NO_CHAPTER)[phrase], scale.probability(logit, own)
    before_bridge = at[:-1][np.diff(phrase) == 0]
    chapter[before_bridge + 1] = chapter[before_bridge]
    return Phrases(chapter, score, margin)


def _phrase_bounds(
    notes: ParsedNotes, at: NDArray[np.intp], chapter: NDArray[np.int8], is_diagnosis: NDArray[np.bool_]
) -> NDArray[np.intp]:
    """Parts the colored tokens `at` into phrases, which are runs of one chapter.

    A run with no word that names a diagnosis ("bladder") joins a run that it touches: the next, or else the one before.
    """
    step, previous = np.diff(at), at[1:] - 1
    small = (_BRIDGES.find(notes.tokens.words) != UNKNOWN)[notes.tokens.word[previous]]
    small &= notes.boundary[previous] < PAUSE
    unbroken = notes.boundary[at[1:]] < PAUSE
    opens, touches = np.ones(len(at) + 1, np.bool_), np.zeros(len(at) + 1, np.bool_)
    opens[1:-1] = ~(unbroken & (np.diff(chapter) == 0) & ((step == 1) | ((step == 2) & small)))
    touches[1:-1] = unbroken & (step == 1)
    runs = np.flatnonzero(opens)
    partial, touches = ~np.logical_or.reduceat(is_diagnosis, runs[:-1]), touches[runs]
    opens[runs[1:-1]] = ~(touches[1:-1] & (partial[:-1] | (partial[1:] & ~touches[2:])))
    return np.flatnonzero(opens)
