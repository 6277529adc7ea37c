import numpy as np
import pytest

from msc_lib.coloring.evidence.merging import Merger
from msc_lib.coloring.evidence.phrases import Phrases
from msc_lib.coloring.mentions import Mentions
from msc_lib.coloring.settings import CURRENT
from msc_lib.parsed import ParsedNotes
from msc_lib.text.batch import TextBatch
from msc_lib.text.tokens import tokenize


@pytest.mark.parametrize("foreign", [False, True])
def test_a_number_alone_is_no_mention_however_surely_it_goes_with_a_code(foreign):
    notes = ParsedNotes(batch := TextBatch(["220, zorblat 2"]), tokenize(batch), None)
    sure = np.ones(3, np.float32)
    merger = Merger(notes, np.array([foreign]), np.ones((3, 2), np.float32), CURRENT.site)
    found = merger.merge(Mentions.none(), Phrases(np.zeros(3, np.int8), sure, 9 * sure))
    assert (found.first.tolist(), found.after.tolist()) == ([1], [3])
