"""The network's architecture, which torch and the serving pass share. It is part of the model format."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.mentions import Mentions
from msc_lib.coloring.result import PROBLEM
from msc_lib.icd.chapters import CHAPTERS, NO_CHAPTER
from msc_lib.text.tokens import PAUSE, SENTENCE

CHAPTER_COUNT = len(CHAPTERS)
ROLES = 6  # learned features that say what part a word plays in a phrase
TRAITS = 6  # fixed features that say how ICD and the site's notes use a word
FEATURES = ROLES + TRAITS + 1  # what the phrase stage sees of a word; the last is its strongest evidence
TITLE_SHARE = ROLES + 3  # the feature that holds twice the most that the word makes up of an ICD title
WHOLE_TITLE = 1.9  # above this value of that feature, the word is a diagnosis by itself
REACH = 2  # words on each side that the phrase stage sees
WINDOW = 2 * REACH + 1
BOUNDARIES = SENTENCE + 1  # the kinds of boundary between two tokens
HIDDEN = 32
RESTING_LOGIT = -6.0  # of a word with no evidence
OUTSIDE_NAME = -12.0  # the logit of a word in a known name, for every chapter but the name's
EVIDENCE_SCALE = 0.25  # brings evidence to the size of the other features
FLOOR = -6.0  # the logit of an empty note
CEILING = 20.0  # keeps the exponential of a pooled logit finite
NEGATION_COST = "denial_cost"  # the name under which models store that weight


def name_chapters(known: Mentions, token_count: int) -> NDArray[np.int8]:
    """For each token of a name of several words, its chapter: "acute kidney injury" says nothing of Injury."""
    is_name = (known.kind == PROBLEM) & (known.after - known.first > 1)
    return known.of_tokens(np.where(is_name, known.chapter, np.int8(NO_CHAPTER)), token_count, NO_CHAPTER)


class NetworkInput(NamedTuple):
    """The tokens of some notes, as the network reads them."""

    word: NDArray[np.int32]
    boundary: NDArray[np.uint8]  # before each token
    negated: NDArray[np.bool_]
    name_chapter: NDArray[np.int8]  # of the known name that each token is in, or NO_CHAPTER
    note_bounds: NDArray[np.int64]

    def windows(self, at: NDArray[np.intp], padding: int) -> NDArray[np.int64]:
        """WINDOW x tokens: the words around each of the tokens `at`, with the word `padding` beyond punctuation."""
        windows = np.empty((WINDOW, len(at)), np.int64)
        windows[REACH] = self.word[at]
        for way in (-1, 1):
            joined = np.ones(len(at), np.bool_)
            for near in range(way, way * (REACH + 1), way):
                # Past the last token, "wrap" reads the first one's boundary, which always begins a sentence.
                joined &= self.boundary.take(at + (near + (way < 0)), mode="wrap") < PAUSE
                windows[REACH + near] = np.where(joined, self.word.take(at + near, mode="wrap"), np.int32(padding))
        return windows

    def boundary_pairs(self, at: NDArray[np.intp]) -> NDArray[np.uint8]:
        """The boundaries before and after each of the tokens `at`, as one number."""
        return np.asarray(self.boundary[at] * BOUNDARIES + self.boundary.take(at + 1, mode="wrap"))
