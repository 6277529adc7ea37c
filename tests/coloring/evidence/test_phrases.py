import numpy as np
import pytest

from msc_lib.coloring.evidence.calibration import Scale
from msc_lib.coloring.evidence.forward import Logits
from msc_lib.coloring.evidence.phrases import color_phrases
from msc_lib.coloring.settings import CURRENT
from msc_lib.parsed import ParsedNotes
from msc_lib.text.batch import TextBatch
from msc_lib.text.tokens import tokenize

WORDS = {  # chapter, logit, share of a title
    "bladder": (9, 2, 0.6),
    "abscess": (11, 5, 0.5),
    "laceration": (16, 1, 1),
    "asthma": (7, 1, 1),
    "or": (7, 1, 0),
    "of": (0, -9, 0),
}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("bladder", [-1]),
        ("abscess", [11]),
        ("asthma bladder", [7, 7]),
        ("asthma, bladder", [7, -1]),
        ("bladder laceration", [16, 16]),
        ("asthma laceration", [7, 16]),
        ("asthma bladder laceration", [7, 16, 16]),
        ("asthma of asthma of laceration", [7, 7, 7, -1, 16]),
        ("asthma or asthma", [7, -1, 7]),
        ("", []),
    ],
)
def test_a_phrase_takes_the_chapter_of_the_word_that_names_a_diagnosis(text, expected):
    notes = ParsedNotes(batch := TextBatch([text]), tokens := tokenize(batch), None)
    chapter, logit, share = np.array([WORDS[each] for each in tokens.words.strings], np.float32).reshape(-1, 3).T
    unused = np.zeros((1, 17), np.float32)
    logits = Logits(chapter.astype(np.int8)[tokens.word], logit[tokens.word], unused, unused, share)
    assert color_phrases(notes, logits, Scale(1, [0] * 17, [0] * 17), CURRENT.phrases).chapter.tolist() == expected
