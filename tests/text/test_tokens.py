import re
import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from msc_lib.text.batch import TextBatch
from msc_lib.text.characters import fold
from msc_lib.text.numbering import intern
from msc_lib.text.stop_words import is_content
from msc_lib.text.tokens import CLAUSE, HYPHEN, LONGEST_SPELLING, PARENTHESIS, PAUSE, SENTENCE, SPACE, tokenize
from msc_lib.text.words import UNKNOWN, Words

seeded = settings(derandomize=True, deadline=None, max_examples=150)
PIECES = ["\n", "\n\n", " ", ". ", ":", "-", "[**", "**]", "___", "1", "E", "Pain", "no", "é", "İ", "x" * 30, "😀"]
note_like = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)
any_text = st.text(max_size=40) | note_like


def read(texts, note=0):
    """(source text, spelling, gap) of each of the note's tokens."""
    tokens = tokenize(TextBatch(texts))
    return [
        (texts[note][tokens.start[at] : tokens.end[at]], tokens.words.strings[tokens.word[at]], tokens.separator[at])
        for at in range(tokens.bounds[note], tokens.bounds[note + 1])
    ]


def sentences(text):
    return "".join(("|" if gap == SENTENCE else " ") + word for _, word, gap in read([text]))[1:]


def test_offsets_slice_the_original_after_wide_characters():
    found = read(["… 5 µg İLEUS Straße 😀 cafe\u0301 CAFÉ"])
    assert [source for source, _, _ in found] == ["5", "µg", "İLEUS", "Straße", "cafe\u0301", "CAFÉ"]
    assert [word for _, word, _ in found] == ["5", "μg", "ileus", "straße", "cafe", "cafe"]


def test_placeholders_are_dropped_and_an_unclosed_one_hides_nothing():
    assert sentences("Dr [**Last Name (STitle) 12**] and ___ saw [** sepsis [**2151-7-16**]") == "dr and saw sepsis"


def test_a_gap_is_the_strongest_thing_in_it():
    gaps = [gap for _, _, gap in read(["one two-three, four (five); six. Seven"])]
    assert gaps == [SENTENCE, SPACE, HYPHEN, PAUSE, PARENTHESIS, CLAUSE, SENTENCE]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("heart\nfailure", "heart failure"),
        ("heart\n\nfailure", "heart|failure"),
        ("Hypertension\nDiabetes", "hypertension|diabetes"),
        ("PNEUMONIA " * 5 + "HEART\nFAILURE", "pneumonia " * 5 + "heart failure"),
        ("pneumonia " * 6 + "\nPlan: rest", "pneumonia " * 5 + "pneumonia|plan rest"),
        ("- gout\n- asthma\n2) angina", "gout|asthma|2 angina"),
        ("E. coli at 3.5 b.i.d. daily. no fever", "e coli at 3 5 b i d daily|no fever"),
        ("hepatitis C. Stable.Home", "hepatitis c|stable|home"),
    ],
)
def test_sentences_end_at_stops_and_list_items_but_not_at_wraps(text, expected):
    assert sentences(text) == expected


@seeded
@given(note_like, st.sampled_from(["\r\n", "\r"]))
def test_line_endings_change_nothing(text, ending):
    assert read([text.replace("\n", ending)]) == read([text])


@seeded
@given(st.lists(any_text, min_size=1, max_size=4))
def test_a_note_does_not_depend_on_its_batch(texts):
    assert [read(texts, note) for note in range(len(texts))] == [read([text]) for text in texts]


@seeded
@given(any_text.filter(lambda text: "[**" not in text))
def test_tokens_are_the_runs_of_letters_and_digits_of_any_text(text):
    def kind(character):
        return "w" if character.isalnum() else "m" if unicodedata.category(character)[0] == "M" else " "

    runs = re.finditer("w[wm]*", "".join("m" if each == "\xad" else kind(each) for each in text))
    expected = [text[run.start() : run.end()] for run in runs]
    assert [each[:2] for each in read([text])] == [(each, fold(each)[:LONGEST_SPELLING]) for each in expected]


@pytest.mark.timeout(30)
@pytest.mark.parametrize(("piece", "count"), [("[**", 0), ("a", 1), (".\n", 0), ("[** a", 600_000), ("\ud800", 0)])
def test_three_megabytes_of_one_thing_take_no_quadratic_time(piece, count):
    assert len(tokenize(TextBatch([piece * (3_000_000 // len(piece))])).word) == count


def test_no_notes_have_no_tokens():
    assert tokenize(TextBatch([])).words.strings == []


def test_stop_words_and_numbers_are_not_content():
    assert is_content(Words.of(["the", "12", "b12", "no", "fever"])).tolist() == [False, False, True, False, True]


def test_words_are_found_again_after_being_stored():
    stored = Words.from_tensor(Words.of(["fever", "straße", "gout"]).to_tensor())
    assert stored.find(Words.of(["gout", "cough", "straße"])).tolist() == [2, UNKNOWN, 1]


def test_interning_outgrows_its_first_table():
    hashes = np.random.default_rng(0).integers(2**64, size=100_000, dtype=np.uint64)
    number, first = intern(np.tile(hashes, 2))
    assert number.tolist() == 2 * list(range(100_000))
    assert first.tolist() == list(range(100_000))
