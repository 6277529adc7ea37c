"""Which words the network should not take as the patient's own, whether or not they will become a mention."""

import numpy as np
from numpy.typing import NDArray

from msc_lib.assertion.finder import find_assertions
from msc_lib.assertion.values import POSSIBLE, PRESENT
from msc_lib.coloring.mentions import Mentions
from msc_lib.coloring.result import PROBLEM
from msc_lib.parsed import ParsedNotes
from msc_lib.text.stop_words import is_content


def find_negated(notes: ParsedNotes, known: Mentions) -> NDArray[np.bool_]:
    """For each token, whether it is absent, hypothetical or a relative's. A possible diagnosis is often billed.

    Before training, any word outside the vocabulary may be the site's name for a problem, so each is asked about.
    """
    tokens, problems = notes.tokens, known.take(known.kind == PROBLEM)
    inside = problems.tokens()
    length = is_content(tokens.words).take(tokens.word).astype(np.int32)
    length[inside] = 0
    length[problems.first] = problems.after - problems.first
    first = (length > 0).nonzero()[0]
    is_problem = np.zeros(len(length), np.bool_)
    is_problem[problems.first] = True
    assertion = find_assertions(notes, first, first + length[first], is_problem[first])
    negated = np.zeros(len(length), np.bool_)
    negated[first] = (assertion != PRESENT) & (assertion != POSSIBLE)
    negated[inside] = negated[problems.first].repeat(problems.after - problems.first)
    return negated
