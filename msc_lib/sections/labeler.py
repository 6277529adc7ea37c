"""Gives each section its topic: from the header table where that settles it, and else from a classifier."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from msc_lib.sections.classifier.contexts import Classifier, Contexts
from msc_lib.sections.finder.lexicon import ALWAYS, PARTS, Lexicon
from msc_lib.sections.finder.outline import Outline, find_outline
from msc_lib.sections.result import ABSENT, Sections
from msc_lib.sections.topics import OTHER
from msc_lib.text.batch import TextBatch

_ROWS_AT_ONCE = 4096
_DEEPEST = 2  # levels of subsections
# These are log-odds, added to a topic's score.
_ODDS_OF_GOING_ON = 1.0  # an organ's header goes on with the topic before it
_ODDS_OF_A_RUN = 1.5  # see `_pool_runs`
_ODDS_OF_INHERITING = 3.0  # a subsection keeps its parent's topic
_ODDS_OF_OTHER_IF_UNKNOWN = 1.5  # rare headers fit no topic far more often than the common ones that train the models
_WEIGHT_OF_CONTEXT_ALONE = 1.6
_LEAST_HEADERLESS_SCORE = 0.5


@dataclass(frozen=True)
class Labeler:
    lexicon: Lexicon
    classifier: Classifier
    trusts_table: bool  # otherwise only corrections overrule the classifier

    def label(self, batch: TextBatch, categories: Sequence[str]) -> Sections:
        outline = find_outline(batch, self.lexicon)
        found, entries = outline.sections, self.lexicon.columns.entries
        entry, parent, inherits = found["entry"], found["parent"], found["inherits"]
        topic, score = entries["topic"][entry], np.ones(len(found), np.float32)

        settled = (self.lexicon.certain if self.trusts_table else entries["corrected"])[entry]
        rows = np.flatnonzero(~settled & ~inherits)
        scores = self._scores(outline, categories, rows)
        if self.trusts_table:
            _pool_runs(found, rows, scores)
        probabilities = _softmax(scores)
        topic[rows] = probabilities.argmax(axis=1)
        topic[rows[(outline.header[rows] == ABSENT) & (probabilities.max(axis=1) < _LEAST_HEADERLESS_SCORE)]] = OTHER
        score[rows] = probabilities[np.arange(len(rows)), topic[rows]]
        for _ in range(_DEEPEST):
            topic[inherits], score[inherits] = topic[parent[inherits]], score[parent[inherits]]

        if self.trusts_table:
            # A subsection that is set like a section leaves its parent's topic on strong evidence.
            rows = np.flatnonzero(inherits & found["stands_out"] & (settled | (entry == ABSENT)))
            scores = self._scores(outline, categories, rows, inherited=topic[rows])
            leaves = scores.argmax(axis=1) != topic[rows]
            topic[rows[leaves]] = scores[leaves].argmax(axis=1)
            score[rows[leaves]] = _softmax(scores[leaves]).max(axis=1)

        note = np.ascontiguousarray(found["note"])
        origin, headed = batch.bounds[note], outline.header != ABSENT
        return Sections(
            note=note,
            start=(found["start"] - origin).astype(np.int32),
            end=(found["end"] - origin).astype(np.int32),
            header_start=np.where(headed, found["header_start"] - origin, ABSENT).astype(np.int32),
            header_end=np.where(headed, found["header_end"] - origin, ABSENT).astype(np.int32),
            parent=np.where(parent == ABSENT, ABSENT, parent - np.searchsorted(note, note)).astype(np.int32),
            topic=topic,
            score=score,
            header=outline.header,
            known_header=entry != ABSENT,
            topics=self.lexicon.topics,
            headers=outline.headers,
        )

    def _scores(
        self,
        outline: Outline,
        categories: Sequence[str],
        rows: NDArray[np.intp],
        inherited: NDArray[np.int16] | None = None,
    ) -> NDArray[np.float32]:
        """Rows x topics: log-probabilities, up to a constant."""
        scores = np.empty((len(rows), len(self.lexicon.topics)), np.float32)
        if not len(rows):  # as for most single notes
            return scores
        # Sorted by header, so that each distinct header is scored in few of the parts.
        order = np.argsort(outline.header[rows], kind="stable")
        contexts = Contexts.of(outline, categories, rows[order])
        for first in range(0, len(rows), _ROWS_AT_ONCE):
            part = slice(first, first + _ROWS_AT_ONCE)
            scores[order[part]] = self._evidence(outline, rows[order[part]], contexts[part])
        if self.trusts_table:
            priors = self.lexicon.log_priors[outline.sections["entry"][rows]]
            if inherited is not None:
                priors[np.arange(len(rows)), inherited] = _ODDS_OF_INHERITING
            scores += priors
        return scores

    def _evidence(self, outline: Outline, rows: NDArray[np.intp], contexts: Contexts) -> NDArray[np.float32]:
        scores = self.classifier.context_scores(contexts)
        entry, headed = outline.sections["entry"][rows], outline.header[rows] != ABSENT
        # When the table gives a header several topics, such as `PROCEDURE:`, the context alone chooses among them.
        by_header = headed & (entry == ABSENT) if self.trusts_table else headed
        distinct, which = np.unique(outline.header[rows[by_header]], return_inverse=True)
        headers = [outline.headers[index] for index in distinct.tolist()]
        scores[by_header] += self.classifier.header_scores(headers)[which]
        if self.trusts_table:
            scores[~headed] *= _WEIGHT_OF_CONTEXT_ALONE
            scores[by_header, OTHER] += _ODDS_OF_OTHER_IF_UNKNOWN
            # After `FINDINGS:`, a header that names a part probably gives more findings.
            may_go_on = (contexts.before >= 0) & (self.lexicon.columns.holds[contexts.before, PARTS] == ALWAYS)
            parts = np.flatnonzero(may_go_on & outline.sections["is_part"][rows])
            scores[parts, contexts.before[parts]] += _ODDS_OF_GOING_ON
        return scores


def _pool_runs(found: NDArray[np.void], rows: NDArray[np.intp], scores: NDArray[np.float32]) -> None:
    """Parts and unknown headers that follow one another, as an autopsy's organs do, tend to share a topic."""
    is_top = found["parent"] == ABSENT
    is_vague = is_top & (found["header_start"] != ABSENT) & (found["is_part"] | (found["entry"] == ABSENT))
    members = np.flatnonzero(is_vague[rows])
    place, note = np.cumsum(is_top)[rows[members]], found["note"][rows[members]]
    pairs = np.flatnonzero((np.diff(place) == 1) & (np.diff(note) == 0))
    votes = _ODDS_OF_A_RUN * _softmax(scores[members])
    scores[members[pairs]] += votes[pairs + 1]
    scores[members[pairs + 1]] += votes[pairs]


def _softmax(scores: NDArray[np.float32]) -> NDArray[np.float32]:
    odds: NDArray[np.float32] = np.exp(scores - scores.max(axis=1, keepdims=True))
    odds /= odds.sum(axis=1, keepdims=True)
    return odds
