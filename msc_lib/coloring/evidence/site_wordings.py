"""What the weak labels add to the vocabulary: where the site files known wordings, and which new words name problems.

Both ask whether a billed code is *named*: whether its labels in that admission fall on a problem that the vocabulary
knows, in the code's chapter. If so, the code's other words only go with it, as a drug or a symptom does.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.bags import Bags
from msc_lib.coloring.evidence.billed_chapters import BilledChapters
from msc_lib.coloring.evidence.shape import BOUNDARIES, CHAPTER_COUNT
from msc_lib.coloring.evidence.table import Table
from msc_lib.coloring.mentions import Mentions
from msc_lib.coloring.result import PROBLEM, RELATED
from msc_lib.coloring.settings import SiteSettings
from msc_lib.coloring.weak_labels.finder import WeakLabels
from msc_lib.text.ragged import row_of, spread
from msc_lib.text.stop_words import is_content
from msc_lib.text.tokens import PAUSE


@dataclass(frozen=True)
class SiteWordings:
    bags: Bags
    labels: WeakLabels
    settings: SiteSettings

    def billed_chapters(self) -> BilledChapters:
        """A wording moves when most admissions that affirm it have a code of another chapter that rests on it alone."""
        bags, problems = self.bags, self._problems
        affirmed = ~bags.negated[problems.first]
        pairs, pair = np.unique(
            problems.term.astype(np.int64) * len(bags) + self.bags.bag_of(problems.first), return_inverse=True
        )
        term, counted = pairs // len(bags), np.bincount(pair, affirmed, len(pairs)) > 0
        _, span, mention = self._labeled
        chapter = self.labels.chapter[span]
        voting = np.flatnonzero(mention >= 0)
        voting = voting[~self._is_named[span[voting]]]
        share = self._strength[voting] / (problems.after - problems.first)[mention[voting]]
        of_mention = np.zeros((len(problems.first), CHAPTER_COUNT), np.float32)
        np.add.at(of_mention, (mention[voting], chapter[voting]), share)
        of_pair, votes = (np.zeros((size, CHAPTER_COUNT), np.float32) for size in (len(pairs), len(problems.terms)))
        np.maximum.at(of_pair, pair, of_mention)
        np.add.at(votes, term[counted], of_pair[counted])

        admissions = np.bincount(term[counted], minlength=len(votes)) + self.settings.prior_admissions
        usual = np.zeros(len(votes), np.int8)
        usual[problems.term] = problems.chapter
        moved = np.flatnonzero(
            (votes.max(axis=1) > self.settings.moving_share * admissions) & (votes.argmax(axis=1) != usual)
        )
        return BilledChapters.of([problems.terms[each] for each in moved.tolist()], votes[moved].argmax(axis=1))

    def roles(self) -> Table:
        """For each word outside the vocabulary: how often a code rests on it, and how surely it names a problem.

        Both are 1 for a word that is billed as often as the site's known problems are, and always names its code alone.
        """
        bags, problems, size = self.bags, self._problems, len(self.bags.words)
        free = ~bags.negated & is_content(bags.words)[bags.word]
        free[bags.known.tokens()] = False
        at, span, mention = self._labeled
        word, strength = bags.word[at], self._strength * free[at]
        mentions = np.bincount(bags.word[free], minlength=size) + self.settings.prior_mentions
        billed, alone = (
            np.bincount(word, each, size) / mentions for each in (strength, strength * ~self._is_named[span])
        )
        # The context of a word that touches a known problem is that problem's, as in "history of displaced fracture".
        free[(problems.first - 1)[bags.boundary[problems.first] < PAUSE]] = False
        free[problems.after[bags.boundary.take(problems.after, mode="wrap") < PAUSE]] = False
        uses = np.flatnonzero(free & (billed > 0)[bags.word])
        context = np.bincount(bags.word[uses], self._speaks_for_a_problem(uses), size) / mentions

        of_problem = np.zeros(len(problems.first), np.float32)
        np.maximum.at(of_problem, mention[mention >= 0], self._strength[mention >= 0])
        affirmed = of_problem[~bags.negated[problems.first]]
        usually_billed = (affirmed.sum() + self.settings.prior_mentions) / (
            len(affirmed) + self.settings.prior_mentions
        )
        naming = (alone + self.settings.context_weight * context * billed) / np.maximum(billed, usually_billed)
        return Table.of_words(bags.subwords, np.column_stack([billed / usually_billed, naming]))

    def _speaks_for_a_problem(self, at: NDArray[np.intp]) -> NDArray[np.float64]:
        """Log odds for these tokens, by the word on each side: problems follow "history of", and drugs precede "mg"."""
        known, odds = self.bags.known, np.zeros(len(at))
        for edge, step in ((known.first, -1), (known.after - 1, 1)):
            neighbor, size = self._neighbors(edge, step), len(self.bags.words) + BOUNDARIES
            problem, related = (
                np.bincount(neighbor[known.kind == kind], minlength=size) for kind in (PROBLEM, RELATED)
            )
            usual = (problem.sum() + 1) / (related.sum() + 1)
            odds += np.log((problem + 2 * usual) / (related + 2) / usual)[self._neighbors(at, step)]
        return odds

    def _neighbors(self, at: NDArray[np.integer], step: int) -> NDArray[np.integer]:
        """The word beside each token, or past the words' numbers, the punctuation that stands there."""
        bags = self.bags
        boundary = bags.boundary.take(at + (step > 0), mode="wrap").astype(np.int32)
        word = bags.word.take(at + step, mode="wrap")
        word = np.where(bags.words.is_number[word], bags.words.is_number.argmax(), word)
        return np.where(boundary < PAUSE, word, len(bags.words) + boundary)

    @cached_property
    def _problems(self) -> Mentions:
        return self.bags.known.take(self.bags.known.kind == PROBLEM)

    @cached_property
    def _strength(self) -> NDArray[np.float32]:
        """Of each labeled token. Where the code's title stands in the note too, its other words have weak labels."""
        return np.asarray(np.minimum(self.labels.token_strength / self.settings.full_strength, 1))

    @cached_property
    def _labeled(self) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.intp]]:
        """Each labeled token, its label, and the known problem that it lies in, or -1."""
        at, bounds = spread(self.labels.first, self.labels.after)
        mention = np.searchsorted(self._problems.first, at, side="right") - 1
        return at, row_of(bounds), np.where(self._problems.touch(at, at + 1), mention, -1)

    @cached_property
    def _is_named(self) -> NDArray[np.bool_]:
        """For each label, whether its code is named in its admission."""
        labels, (_, span, mention) = self.labels, self._labeled
        billed = self.bags.bag_of(labels.first) * len(labels.codes) + labels.code
        span, mention = span[mention >= 0], mention[mention >= 0]
        return np.isin(billed, billed[span[self._problems.chapter[mention] == labels.chapter[span]]])
