"""Which of an admission's words stand for each concept of its codes, by expectation-maximization.

As in IBM's first translation model, an admission's words compete to explain a concept, and a word that wins in other
admissions wins more here: that is how "dolor" comes to stand for "pain", and "chf" for 428.0. An admission's own vote
is left out, or a word that occurs only there would explain everything.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from msc_lib.coloring.bags import Bags
from msc_lib.coloring.settings import WeakLabelSettings
from msc_lib.coloring.subwords import Subwords
from msc_lib.coloring.titles import Titles
from msc_lib.icd.chapters import NO_CHAPTER
from msc_lib.text.compiled import compiled
from msc_lib.text.numbering import intern
from msc_lib.text.words import Words

CANDIDATES = 12  # words kept for each concept of each admission
_WORDS_AT_ONCE = 256


@dataclass(frozen=True)
class Concepts:
    """What to look for when a code was billed: the code as a whole, and each word of its title. Codes come first."""

    codes: Sequence[str]
    of_code: sparse.csr_array  # codes x concepts: the weights, which sum to 1 for a code
    chapter: NDArray[np.int8]  # NO_CHAPTER for a title word, which may serve several
    resemblance: sparse.csr_array  # concepts x words of the notes: how alike they are spelled, from 0 to 1

    @classmethod
    def of(
        cls, codes: Sequence[str], chapters: NDArray[np.int8], titles: Titles, words: Words, settings: WeakLabelSettings
    ) -> "Concepts":
        title_words = [titles.words_of(code) for code in codes]
        code = np.repeat(np.arange(len(codes)), [len(each) for each in title_words])
        used, column = np.unique(np.concatenate(title_words), return_inverse=True)
        rarity = titles.rarity[used[column]]
        shares = sparse.csr_array((rarity / np.bincount(code, rarity)[code], (code, column)), (len(codes), len(used)))
        weights = sparse.hstack([sparse.eye_array(len(codes)) * settings.whole_code_weight, shares], "csr")
        alike = _resemblance(titles.tokens.words.take(used), words, settings)
        return cls(
            codes,
            (weights / weights.sum(axis=1)[:, None]).tocsr().astype(np.float32),
            np.append(chapters, np.full(len(used), NO_CHAPTER, np.int8)),
            sparse.vstack([shares @ alike, alike], "csr", np.float32),
        )


def _resemblance(title_words: Words, words: Words, settings: WeakLabelSettings) -> sparse.csr_array:
    both = Subwords.of(Words.of(title_words.strings + words.strings), shortest=3, longest=4)
    sizes = np.diff(both.bounds)
    ngram, _ = intern(both.keys)
    vectors = sparse.csr_array((np.repeat(1 / np.sqrt(sizes, dtype=np.float32), sizes), ngram, both.bounds))
    ours, theirs = vectors[: len(title_words)], vectors[len(title_words) :].T.tocsr()
    parts, unrelated = [], settings.unrelated_cosine
    for first in range(0, len(title_words) + 1, _WORDS_AT_ONCE):
        cosines = ours[first : first + _WORDS_AT_ONCE] @ theirs
        cosines.data = np.clip((cosines.data - unrelated) / (settings.same_cosine - unrelated), 0, 1)
        cosines.eliminate_zeros()
        parts.append(cosines.copy())
    return sparse.vstack(parts, "csr")


class Candidates(NamedTuple):
    """A row has the words that may stand for one concept in one admission. Unused places have a strength of 0."""

    word: NDArray[np.int32]
    strength: NDArray[np.float32]


class _BagWords(NamedTuple):
    """Bag `i` has the distinct words `word[bounds[i]:bounds[i + 1]]`."""

    word: NDArray[np.int32]
    bounds: NDArray[np.int64]
    scale: NDArray[np.float32]  # for each word, 1 over the number of other admissions that could vote for it


def find_candidates(
    concepts: Concepts,
    sought: sparse.csr_array,
    bags: Bags,
    icd_chances: NDArray[np.float32],
    settings: WeakLabelSettings,
) -> Candidates:
    """A row for each entry of `sought`, which is concepts x bags. `icd_chances` is words x chapters."""
    found = Candidates(np.zeros((sought.nnz, CANDIDATES), np.int32), np.zeros((sought.nnz, CANDIDATES), np.float32))
    scale = (1 / (bags.bags_using - 1 + settings.prior_admissions)).astype(np.float32)
    bag_words = _BagWords(bags.word_counts.indices.astype(np.int32), bags.word_counts.indptr.astype(np.int64), scale)
    alike, chances = concepts.resemblance, np.ascontiguousarray(icd_chances.T) * settings.chapter_prior
    no_chances, spelling, votes = np.zeros((3, len(bags.words)), np.float32)
    billed, alike_words = sought.indices.astype(np.int32), alike.indices.astype(np.int32)
    for concept, chapter in enumerate(concepts.chapter):
        rows, similar = slice(*sought.indptr[concept : concept + 2]), slice(*alike.indptr[concept : concept + 2])
        spelling[alike_words[similar]] = alike.data[similar]
        prior, own = (
            chances[chapter] if chapter >= 0 else no_chances,
            Candidates(found.word[rows], found.strength[rows]),
        )
        _align_concept(billed[rows], bag_words, spelling, prior, votes, own, settings)
        spelling[alike_words[similar]] = 0
    return found


@compiled(fastmath=True)
def _align_concept(
    bags: NDArray[np.int32],
    bag_words: _BagWords,
    spelling: NDArray[np.float32],
    chances: NDArray[np.float32],
    votes: NDArray[np.float32],
    found: Candidates,
    settings: WeakLabelSettings,
) -> None:
    """Fills `found` for one concept, from the bags billed for it. `votes`, by word, is zero before and after."""
    (words, bounds, scale), (candidates, strengths) = bag_words, found
    size = 0
    for bag in bags:
        size += bounds[bag + 1] - bounds[bag]
        for word in words[bounds[bag] : bounds[bag + 1]]:
            votes[word] += settings.first_vote
    own_votes, likelihood = np.full(size, settings.first_vote, np.float32), np.empty(len(votes), np.float32)
    for turn in range(settings.rounds):
        done = 0
        for entry, bag in enumerate(bags):
            here = words[bounds[bag] : bounds[bag + 1]]
            own = own_votes[done : done + len(here)]
            done += len(here)
            total, best = settings.unexplained, 0.0
            for at, word in enumerate(here):
                prior = settings.prior_admissions * (max(spelling[word], chances[word]) + settings.base_prior)
                likelihood[at] = (max(votes[word] - own[at], 0) + prior) * scale[word]
                total += likelihood[at]
                best = max(best, likelihood[at])
            full_strength = best + settings.half_strength_likelihood
            for at, word in enumerate(here):
                votes[word] += likelihood[at] / total - own[at]
                own[at] = likelihood[at] / total
                if turn == settings.rounds - 1 and likelihood[at] > settings.weakest_candidate * full_strength:
                    weakest, strength = strengths[entry].argmin(), likelihood[at] / full_strength
                    if strength > strengths[entry, weakest]:
                        candidates[entry, weakest], strengths[entry, weakest] = word, strength
    for bag in bags:
        for word in words[bounds[bag] : bounds[bag + 1]]:
            votes[word] = 0
