"""Finds the spans on which each billed code rests. They stand in for span labels, which no site has.

1. `alignment.py` finds candidate words in the admission for the code as a whole, and for each word of its title.
2. A candidate is labeled, the more strongly the more of the title stands around it: "renal" beside "failure".
3. Each label spreads to the rest of its phrase.
4. `seeds.py` labels the problems that the vocabulary knows by their code, whatever the steps before made of them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from msc_lib.coloring.bags import Bags
from msc_lib.coloring.settings import WeakLabelSettings
from msc_lib.coloring.titles import Titles, is_informative
from msc_lib.coloring.weak_labels.alignment import CANDIDATES, Candidates, Concepts, find_candidates
from msc_lib.coloring.weak_labels.seeds import find_seeds
from msc_lib.icd.codes import chapter_of
from msc_lib.text.compiled import compiled
from msc_lib.text.ragged import row_of, spread
from msc_lib.text.tokens import PAUSE, SENTENCE
from msc_lib.text.words import UNKNOWN


@dataclass(frozen=True)
class TokenLabels:
    """For each token, the chapter that it is evidence of, and how surely: from 0, for an unlabeled token, to 1."""

    chapter: NDArray[np.int8]
    strength: NDArray[np.float32]


@dataclass(frozen=True)
class WeakLabels:
    """Spans in order, which never overlap or cross a sentence's end. Each has the tokens from `first` up to `after`.

    Bags keep no text, so offsets count their tokens. In characters, a span of bags that were made from `tokens` runs
    from `tokens.start[first]` to `tokens.end[after - 1]`.
    """

    note: NDArray[np.intp]
    first: NDArray[np.intp]
    after: NDArray[np.intp]
    code: NDArray[np.int32]  # index into `codes`
    chapter: NDArray[np.int8]
    codes: Sequence[str]  # as billed: "9:4280" or "10:I10"
    token_strength: NDArray[np.float32]  # for the tokens of one span after another: above 0, and at most 1

    def by_token(self, bags: Bags) -> TokenLabels:
        labels = TokenLabels(np.zeros(len(bags.word), np.int8), np.zeros(len(bags.word), np.float32))
        at, bounds = spread(self.first, self.after)
        labels.chapter[at], labels.strength[at] = self.chapter[row_of(bounds)], self.token_strength
        return labels


class _Draft(NamedTuple):
    """Tokens, each with the code that has claimed it most strongly so far."""

    word: NDArray[np.int32]
    boundary: NDArray[np.uint8]
    code: NDArray[np.int32]
    strength: NDArray[np.float32]


def find_weak_labels(
    bags: Bags, titles: Titles, icd_chances: NDArray[np.float32], settings: WeakLabelSettings
) -> WeakLabels:
    """`icd_chances` is words x chapters: the chance that a word is evidence, judged by ICD's titles alone."""
    chapter_by_code = {code: _chapter(code) for code in set().union(*bags.codes)}
    codes = sorted(code for code, chapter in chapter_by_code.items() if chapter >= 0)
    chapters = np.array([chapter_by_code[code] for code in codes], np.int8)
    draft = _Draft(bags.word, bags.boundary, np.zeros(len(bags.word), np.int32), np.zeros(len(bags.word), np.float32))
    if codes:
        _label_candidates(
            draft, bags, Concepts.of(codes, chapters, titles, bags.words, settings), icd_chances, settings
        )
        _spread_labels(draft, bags, titles, settings)
        seeds, code = find_seeds(bags, codes)
        draft.code[seeds.tokens()], draft.strength[seeds.tokens()] = np.repeat(code, seeds.after - seeds.first), 1

    at = np.flatnonzero(draft.strength > settings.weak_strength)
    strength = (draft.strength[at] - settings.weak_strength) / (settings.sure_strength - settings.weak_strength)
    opens = np.ones(len(at) + 1, np.bool_)
    opens[1:-1] = (np.diff(at) > 1) | (np.diff(draft.code[at]) != 0) | (bags.boundary[at[1:]] == SENTENCE)
    first, after = at[opens[:-1]], at[opens[1:]] + 1
    note, code = np.searchsorted(bags.note_bounds, first, side="right") - 1, draft.code[first]
    return WeakLabels(note, first, after, code, chapters[code], codes, np.minimum(strength, 1))


def _chapter(code: str) -> int:
    version, _, number = code.partition(":")
    return chapter_of(number, int(version))


def _label_candidates(
    draft: _Draft, bags: Bags, concepts: Concepts, icd_chances: NDArray[np.float32], settings: WeakLabelSettings
) -> None:
    number = {code: index for index, code in enumerate(concepts.codes)}
    bag, code = np.array(
        [(bag, number[each]) for bag, own in enumerate(bags.codes) for each in own if each in number]
    ).T
    weights = concepts.of_code[code]  # billed codes x concepts
    # Two codes of an admission may share a concept, such as "acute". Each pair of concept and bag is sought once.
    pairs, pair = np.unique(weights.indices * np.int64(len(bags)) + bag[row_of(weights.indptr)], return_inverse=True)
    sought = sparse.csr_array((np.ones(len(pairs)), np.divmod(pairs, len(bags))), (len(concepts.chapter), len(bags)))
    found = find_candidates(concepts, sought, bags, icd_chances, settings)

    row_of_word = np.full(len(bags.words), UNKNOWN, np.int32)
    for billed in range(len(code)):
        tokens, own = slice(*bags.bounds[bag[billed] : bag[billed] + 2]), slice(*weights.indptr[billed : billed + 2])
        in_bag = _Draft(draft.word[tokens], draft.boundary[tokens], draft.code[tokens], draft.strength[tokens])
        candidates = Candidates(found.word[pair[own]], found.strength[pair[own]])
        _label_code(in_bag, code[billed], candidates, weights.data[own], row_of_word, settings)


@compiled()
def _label_code(
    draft: _Draft,
    code: int,
    candidates: Candidates,
    weights: NDArray[np.float32],
    row_of_word: NDArray[np.int32],
    settings: WeakLabelSettings,
) -> None:
    """One code in one bag. `candidates` and `weights` are by concept. `row_of_word` is all UNKNOWN before and after."""
    word, boundary = draft.word, draft.boundary
    stands_for = np.zeros((candidates.word.size, len(weights)), np.float32)  # candidate words x concepts
    for concept in range(len(weights)):
        for rank in range(CANDIDATES):
            if candidates.strength[concept, rank] > 0:
                candidate = candidates.word[concept, rank]
                if row_of_word[candidate] == UNKNOWN:
                    row_of_word[candidate] = concept * CANDIDATES + rank
                stands_for[row_of_word[candidate], concept] = candidates.strength[concept, rank]
    hits = [at for at in range(len(word)) if row_of_word[word[at]] != UNKNOWN]
    coverage = np.zeros(len(hits), np.float32)  # how much of the code the words around each hit stand for
    for hit, at in enumerate(hits):
        first = last = at
        while first > max(at - settings.context_words, 0) and boundary[first] < PAUSE:
            first -= 1
        while last < min(at + settings.context_words, len(word) - 1) and boundary[last + 1] < PAUSE:
            last += 1
        for concept in range(len(weights)):
            best = 0.0
            for near in word[first : last + 1]:
                if row_of_word[near] != UNKNOWN:
                    best = max(best, stands_for[row_of_word[near], concept])
            coverage[hit] += weights[concept] * best
    fullest = coverage.max() if hits else 1.0
    for hit, at in enumerate(hits):
        strength = stands_for[row_of_word[word[at]]].max() * (coverage[hit] / fullest) ** settings.context_power
        if strength > draft.strength[at]:
            draft.code[at], draft.strength[at] = code, strength
    for candidate in candidates.word.ravel():
        row_of_word[candidate] = UNKNOWN


def _spread_labels(draft: _Draft, bags: Bags, titles: Titles, settings: WeakLabelSettings) -> None:
    """A label spreads to a neighbor that mostly stands beside labels ("syndrome"), or that a title puts beside it."""
    size, word = len(bags.words), bags.word
    mentions, informative = bags.word_counts.sum(axis=0) + settings.prior_mentions, is_informative(bags.words)
    in_bags = bags.words.find(titles.tokens.words).astype(np.int64)
    left, right = (in_bags[side] for side in titles.word_pairs())
    title_pairs = np.unique((left * size + right)[(left != UNKNOWN) & (right != UNKNOWN)])
    for _ in range(settings.growth_rounds):
        labeled = np.flatnonzero(draft.strength[:-1] > settings.weak_strength)
        code, strength = draft.code[labeled], np.minimum(draft.strength[labeled], 2 * settings.growth_strength)
        for step in (-1, 1):
            joined = (bags.boundary[labeled + max(step, 0)] < PAUSE) & informative[word[labeled + step]]
            source, neighbor = labeled[joined], labeled[joined] + step
            beside_labels = np.bincount(
                word[neighbor], np.minimum(strength[joined] / settings.growth_strength, 1), size
            )
            pair = word[np.minimum(source, neighbor)].astype(np.int64) * size + word[np.maximum(source, neighbor)]
            by_title = settings.growth_in_title * np.isin(pair, title_pairs)
            passed = strength[joined] * np.maximum((beside_labels / mentions)[word[neighbor]], by_title)
            stronger = passed > draft.strength[neighbor]
            draft.code[neighbor[stronger]], draft.strength[neighbor[stronger]] = (
                code[joined][stronger],
                passed[stronger],
            )
