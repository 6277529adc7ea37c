import numpy as np
import pytest

from msc_lib.coloring.terms import learned_terms
from msc_lib.parsed import ParsedNotes
from msc_lib.text.batch import TextBatch
from msc_lib.text.tokens import tokenize


def parsed(text):
    batch = TextBatch([text])
    return ParsedNotes(batch, tokenize(batch), None)


def term_of(text, first, peak, after):
    index, terms = learned_terms(parsed(text), np.array([first]), np.array([peak]), np.array([after]))
    return terms[index[0]]


@pytest.mark.parametrize(
    ("mention", "peak", "term"),
    [
        ("atrial  fibrillation", 1, "atrial fibrillation"),
        ("neumonía", 0, "neumonia"),
        ("type 2 diabetes mellitus", 2, "diabetes mellitus"),
        ("acute on chronic systolic heart failure", 4, "chronic systolic heart failure"),
        ("shortness of breath", 2, "shortness of breath"),
        ("the rash on", 1, "rash"),
        ("fever, chills", 0, "fever"),
        ("stroke [**Name 12**] bleed", 0, "stroke"),
        ("120", 0, ""),
        ("x" * 40, 0, ""),
    ],
)
def test_term(mention, peak, term):
    text = f"Has {mention}"
    assert term_of(text, 1, 1 + peak, len(parsed(text).tokens.word)) == term


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("Today Smith heart failure", "heart failure"),
        ("Today SMITH heart failure", "heart failure"),
        ("Today smith heart failure. We told Mr smith, and mrs smith.", "heart failure"),
        ("today smith heart failure", ""),
        ("TODAY SMITH HEART FAILURE", ""),
    ],
)
def test_a_word_that_may_be_a_name_is_left_out(text, term):
    assert term_of(text, 1, 3, 4) == term


def test_equal_terms_share_an_entry_and_stay_inside_their_mentions():
    first = np.array([1, 4, 7])
    index, terms = learned_terms(
        parsed("Has renal failure then renal failure then failure renal"), first, first, first + 2
    )
    assert (index.tolist(), terms) == ([0, 0, 1], ["renal failure", "failure renal"])


def test_no_mentions():
    none = np.array([], np.int64)
    index, terms = learned_terms(parsed(""), none, none, none)
    assert (len(index), terms) == (0, [])
