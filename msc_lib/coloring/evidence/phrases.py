"""From colored words to colored phrases: a diagnosis is one segment, and a word that names none is no segment."""

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.evidence.calibration import Scale
from msc_lib.coloring.evidence.forward import Logits
from msc_lib.coloring.mentions import peaks_of
from msc_lib.coloring.settings import PhraseSettings
from msc_lib.icd.chapters import NO_CHAPTER
from msc_lib.text.ragged import row_of
from msc_lib.text.tokens import PAUSE, Tokens
from msc_lib.text.words import UNKNOWN, Words

_RANK = np.float32(100)  # more than any logit, so that in choosing a head the kind of word comes before its logit
_GENERIC = Words.of(
    """disease diseases disorder disorders syndrome syndromes illness illnesses condition conditions
    enfermedad enfermedades trastorno trastornos sindrome""".split()  # noqa: SIM905
)


def color_phrases(
    tokens: Tokens, logits: Logits, name_chapter: NDArray[np.int8], scale: Scale, settings: PhraseSettings
) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Each token's chapter and score. A phrase has the chapter of its head, which alone has a score.

    The head is in a known name, or can be a diagnosis by itself: in "bladder laceration" it is the second word.
    """
    at, logit = _colored_words(tokens, logits, name_chapter, scale, settings)
    word, own, in_name = tokens.word[at], logits.chapter[at], name_chapter[at] >= 0
    share, generic = logits.title_share[word], (_GENERIC.find(tokens.words) != UNKNOWN)[word]
    whole = ((share > settings.partial_share) | (share == 0)) & ~generic & ~tokens.words.is_number[word]
    is_diagnosis = whole | in_name
    bounds = _phrase_bounds(tokens, at, own, is_diagnosis, settings.longest_bridge)
    head = peaks_of(logit + _RANK * whole + 3 * _RANK * in_name - _RANK * generic, bounds)
    kept = is_diagnosis[head] | (~generic[head] & scale.passes(logit[head] - settings.partial_penalty, own[head]))

    phrase = row_of(bounds)
    chapter, score = np.full(len(tokens.word), NO_CHAPTER, np.int8), np.zeros(len(tokens.word), np.float32)
    chapter[at] = np.where(kept, own[head], NO_CHAPTER)[phrase]
    before_bridge = at[:-1][np.diff(phrase) == 0]
    chapter[before_bridge + 1] = chapter[before_bridge]
    score[at[head]] = scale.probability(np.maximum.reduceat(logit, bounds[:-1]), own[head])
    return chapter, score


def _colored_words(
    tokens: Tokens, logits: Logits, name_chapter: NDArray[np.int8], scale: Scale, settings: PhraseSettings
) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    """The tokens that pass their chapter's cutoff or are in a known name, and their logits, raised to that cutoff."""
    cutoffs = np.array(scale.cutoffs, np.float32)
    at = np.flatnonzero((logits.token >= cutoffs.min() - settings.acronym_bonus) | (name_chapter >= 0))
    logit, cutoff, length = logits.token[at], cutoffs[logits.chapter[at]], tokens.end[at] - tokens.start[at]
    in_capitals = (tokens.capitals[at] == length) & (length <= settings.longest_acronym)
    share = logits.title_share[tokens.word[at]]
    boilerplate = (share > 0) & (share < settings.boilerplate_share)
    acronym = in_capitals & (share > settings.whole_share)
    credit = settings.acronym_bonus * acronym - settings.partial_penalty * boilerplate
    colored = np.flatnonzero((logit + credit >= cutoff) | (name_chapter[at] >= 0))
    return at[colored], np.maximum(logit, cutoff)[colored]


def _phrase_bounds(
    tokens: Tokens,
    at: NDArray[np.intp],
    chapter: NDArray[np.int8],
    is_diagnosis: NDArray[np.bool_],
    longest_bridge: int,
) -> NDArray[np.intp]:
    """Parts the colored tokens `at` into phrases. A run of one chapter may cross a short word: "pain in joint".

    A run with no word that names a diagnosis ("bladder") joins a run that it touches: the next, or else the one before.
    """
    step, previous = np.diff(at), at[1:] - 1
    small = (tokens.end[previous] - tokens.start[previous] <= longest_bridge) & (tokens.gap[previous] < PAUSE)
    unbroken = tokens.gap[at[1:]] < PAUSE
    opens, touches = np.ones(len(at) + 1, np.bool_), np.zeros(len(at) + 1, np.bool_)
    opens[1:-1] = ~(unbroken & (np.diff(chapter) == 0) & ((step == 1) | ((step == 2) & small)))
    touches[1:-1] = unbroken & (step == 1)
    runs = np.flatnonzero(opens)
    partial, touches = ~np.logical_or.reduceat(is_diagnosis, runs[:-1]), touches[runs]
    opens[runs[1:-1]] = ~(touches[1:-1] & (partial[:-1] | (partial[1:] & ~touches[2:])))
    return np.flatnonzero(opens)
