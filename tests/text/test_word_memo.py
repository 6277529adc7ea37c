import numpy as np
import pytest

from msc_lib.text.word_memo import WordMemo
from msc_lib.text.words import Words


class Lengths:
    """Describes a word by its length, and notes what it is asked."""

    def __init__(self):
        self.asked = []

    def __call__(self, words):
        self.asked += words.strings
        if "stop" in words.strings:
            raise KeyboardInterrupt
        return words.lengths


def test_a_word_is_described_once():
    memo = WordMemo(lengths := Lengths())
    assert memo(Words.of([])).tolist() == []
    assert memo(Words.of(["fever", "no"])).tolist() == [5, 2]
    assert memo(Words.of(["rash", "no", "rash", "fever"])).tolist() == [4, 2, 4, 5]
    assert lengths.asked == ["fever", "no", "rash"]


def test_memory_is_bounded_and_answers_stay_right():
    memo = WordMemo(lengths := Lengths(), most=30_000)
    for start in range(0, 100_000, 10_000):
        words = Words.of(["fever", *map(str, range(start, start + 20_000))])
        np.testing.assert_array_equal(memo(words), words.lengths)
    assert lengths.asked.count("fever") == 5


def test_an_interruption_leaves_no_word_without_its_row():
    memo = WordMemo(Lengths())
    memo(Words.of(["no"]))
    with pytest.raises(KeyboardInterrupt):
        memo(Words.of(["fever", "stop"]))
    assert memo(Words.of(["rash", "fever", "no"])).tolist() == [4, 5, 2]
