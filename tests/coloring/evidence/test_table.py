import numpy as np

from msc_lib.coloring.evidence.table import Table
from msc_lib.coloring.subwords import Subwords
from msc_lib.text.speller import Speller
from msc_lib.text.words import Words


def keys(word):
    return Subwords.of(Words.of([word])).keys.tolist()


def test_stored_models_depend_on_these_keys():
    assert keys("flu") == [0x54131B2562062B10, 0x94482F858CCD6388, 0x924B37CDC4859C83, 0x529D18EC2C1EF3B0]


def test_spellings_of_one_root_share_their_ngrams_and_numbers_are_one_word():
    assert keys("haemorrhagic")[1:] == keys("hemoragic")[1:]
    assert keys("7") == keys("2150") != keys("b12")


def test_a_word_is_the_sum_of_its_known_rows_over_the_root_of_their_number():
    rng = np.random.default_rng(0)
    known, weights = rng.integers(2**64, size=5000, dtype=np.uint64), rng.normal(size=(5000, 3))
    table = Table.from_tensors("name", Table.of(known, weights).to_tensors("name"))
    found = table.look_up(Subwords(np.append(known[:4], np.uint64(1)), np.array([0, 1, 5])))
    np.testing.assert_allclose(found, [weights[0], weights[1:4].sum(axis=0) / 2], atol=0.03)


def test_a_table_of_zeros_keeps_no_row():
    table = Table.of(np.arange(3, dtype=np.uint64), np.zeros((3, 2)))
    assert len(table.keys) == 0
    assert table.look_up(Subwords.of(Words.of(["word"]))).tolist() == [[0, 0]]


def test_only_long_unknown_words_are_corrected():
    words = Words.of(["pnuemonia", "pneumona", "pneumonnia", "pneumonic", "cancel", "neumonia"])
    corrected = Speller(Words.of(["pneumonia", "cancer"])).correct(words, np.arange(len(words)) != 3, shortest=7)
    assert corrected.strings == ["pneumonia"] * 3 + ["pneumonic", "cancel", "neumonia"]
