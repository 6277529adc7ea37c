"""Guesses the span labels that nobody made: the words of an admission on which each of its billed codes rests."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit

from msc_lib.coloring.evidence.concepts import Concepts
from msc_lib.coloring.evidence.lexicon import Lexicon
from msc_lib.coloring.evidence.sample import Sample
from msc_lib.coloring.evidence.shape import REACH, RESTING_LOGIT
from msc_lib.coloring.evidence.titles import Titles, is_telling
from msc_lib.coloring.evidence.translation import CANDIDATES, translate
from msc_lib.icd.codes import chapter_of
from msc_lib.text.compiled import njit
from msc_lib.text.ragged import row_of
from msc_lib.text.tokens import PAUSE
from msc_lib.text.words import UNKNOWN

_COMPLETENESS = 5.0
_CONTEXT_POWER = 1.2
_WEAK, _SURE = 0.1, 0.5  # strengths that become targets of 0 and of 1
_HIT = 0.3
_GROWTH_IN_TITLE = 0.7
_GROWTH_ROUNDS = 2
_PRIOR_MENTIONS = 3


@dataclass(frozen=True)
class Marks:
    """For each token, the chapter that it is evidence of, and how surely, from 0 to 1."""

    chapter: NDArray[np.int8]
    strength: NDArray[np.float32]


def align(sample: Sample, titles: Titles, icd_chances: NDArray[np.float32]) -> Marks:
    """`icd_chances` are the sample's, from `chances_by_icd`."""
    bags = sample.bags
    marks = Marks(np.zeros(len(bags.word), np.int8), np.zeros(len(bags.word), np.float32))
    billed = [(bag, code) for bag, codes in enumerate(bags.codes) for code in codes if _chapter(code) >= 0]
    if not billed:
        return marks
    bag = np.array([each for each, _ in billed])
    codes, code = np.unique([each for _, each in billed], return_inverse=True)
    concepts = Concepts.of(codes.tolist(), np.array([_chapter(each) for each in codes], np.int8), titles, bags.words)

    wanted = concepts.of_code[code]  # billed codes x concepts
    pairs, pair = np.unique(wanted.indices * np.int64(len(bags)) + bag[row_of(wanted.indptr)], return_inverse=True)
    sought = sparse.csr_array((np.ones(len(pairs)), np.divmod(pairs, len(bags))), (len(concepts.chapter), len(bags)))
    candidates, strengths = translate(concepts, sought, sample, icd_chances)

    place = np.full(len(bags.words), UNKNOWN, np.int32)
    for each, chapter in enumerate(concepts.chapter[code]):
        tokens, its = slice(*bags.bounds[bag[each] : bag[each] + 2]), slice(*wanted.indptr[each : each + 2])
        found = candidates[pair[its]], strengths[pair[its]], wanted.data[its]
        _mark(
            bags.word[tokens], bags.gap[tokens], *found, chapter, place, marks.chapter[tokens], marks.strength[tokens]
        )
    _grow(marks, sample, titles)
    marks.strength[:] = np.clip((marks.strength - _WEAK) / (_SURE - _WEAK), 0, 1)
    return marks


def _chapter(code: str) -> int:
    version, _, number = code.partition(":")
    return chapter_of(number, int(version))


def chances_by_icd(sample: Sample, titles: Titles, lexicon: Lexicon) -> NDArray[np.float32]:
    """Words x chapters. A word that can be a whole diagnosis is likelier evidence than one that only qualifies."""
    in_titles = titles.tokens.words.find(sample.bags.words)
    completeness = np.where(in_titles == UNKNOWN, 0, titles.largest_share[in_titles] - 0.5)
    logits = lexicon.icd_evidence.look_up(sample.subwords) + (RESTING_LOGIT + _COMPLETENESS * completeness)[:, None]
    return np.asarray(expit(logits), np.float32)


@njit(cache=True, nogil=True)
def _mark(
    word: NDArray[np.int32],
    gap: NDArray[np.uint8],
    candidates: NDArray[np.int32],
    strengths: NDArray[np.float32],
    weights: NDArray[np.float32],
    chapter: int,
    place: NDArray[np.int32],
    marked_chapter: NDArray[np.int8],
    marked_strength: NDArray[np.float32],
) -> None:
    """One code in one bag. A candidate counts where the code's other concepts stand beside it: "renal" by "failure"."""
    says = np.zeros((candidates.size, len(weights)), np.float32)  # by `place` and concept
    for concept in range(len(weights)):
        for rank in range(CANDIDATES):
            if strengths[concept, rank] > 0:
                if place[candidates[concept, rank]] == UNKNOWN:
                    place[candidates[concept, rank]] = concept * CANDIDATES + rank
                says[place[candidates[concept, rank]], concept] = strengths[concept, rank]
    hits = [at for at in range(len(word)) if place[word[at]] != UNKNOWN]
    context = np.zeros(len(hits), np.float32)
    for hit, at in enumerate(hits):
        first = last = at
        while first > max(at - REACH, 0) and gap[first] < PAUSE:
            first -= 1
        while last < min(at + REACH, len(word) - 1) and gap[last + 1] < PAUSE:
            last += 1
        for concept in range(len(weights)):
            best = 0.0
            for near in word[first : last + 1]:
                if place[near] != UNKNOWN:
                    best = max(best, says[place[near], concept])
            context[hit] += weights[concept] * best
    fullest = context.max() if hits else 1.0
    for hit, at in enumerate(hits):
        strength = says[place[word[at]]].max() * (context[hit] / fullest) ** _CONTEXT_POWER
        if strength > marked_strength[at]:
            marked_chapter[at], marked_strength[at] = chapter, strength
    for candidate in candidates.ravel():
        place[candidate] = UNKNOWN


def _grow(marks: Marks, sample: Sample, titles: Titles) -> None:
    """Spreads a mark to a neighbor that mostly stands by marks ("syndrome"), or that a title puts beside it."""
    size, word = len(sample.bags.words), sample.bags.word
    mentions, telling = sample.present.sum(axis=0), is_telling(sample.bags.words)
    ours = sample.bags.words.find(titles.tokens.words).astype(np.int64)
    left, right = (ours[side] for side in titles.word_pairs())
    in_titles = np.unique((left * size + right)[(left != UNKNOWN) & (right != UNKNOWN)])
    for _ in range(_GROWTH_ROUNDS):
        marked = np.flatnonzero(marks.strength[:-1] > _WEAK)
        chapter, strength = marks.chapter[marked], np.minimum(marks.strength[marked], 2 * _HIT)
        for step in (-1, 1):
            joined = (sample.bags.gap[marked + max(step, 0)] < PAUSE) & telling[word[marked + step]]
            source, neighbor = marked[joined], marked[joined] + step
            beside = np.bincount(word[neighbor], np.minimum(strength[joined] / _HIT, 1), size)
            pair = word[np.minimum(source, neighbor)].astype(np.int64) * size + word[np.maximum(source, neighbor)]
            clinging = (beside / (mentions + _PRIOR_MENTIONS))[word[neighbor]]
            offer = strength[joined] * np.maximum(clinging, _GROWTH_IN_TITLE * np.isin(pair, in_titles))
            taken = offer > marks.strength[neighbor]
            marks.chapter[neighbor[taken]], marks.strength[neighbor[taken]] = chapter[joined][taken], offer[taken]
