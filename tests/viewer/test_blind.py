import re

import pytest

from msc_lib.icd.chapters import CHAPTER_RANGES
from msc_lib.viewer.blind import GENERIC, LETTERS, agreement, render_blind, shuffled_chapters
from tests.render.examples import marked

# Table 4 of the coloring paper: for each of the 17 colors, which of six practitioners named its chapter.
TABLE_4 = """111111 111111 111100 010000 010000 010000 010000 111111 111011
             010000 111111 111101 111011 110111 110000 010111 111111""".split()  # noqa: SIM905


def test_the_papers_table_gives_the_papers_mean_and_median():
    answers = {
        str(reader): {
            chapter: chapter if row[reader] == "1" else GENERIC
            for chapter, row in zip(CHAPTER_RANGES, TABLE_4, strict=True)
        }
        for reader in range(6)
    }
    table = agreement(answers)
    assert (f"{table.mean:.1%}", f"{table.median:.1%}") == ("63.7%", "83.3%")
    assert table.shares[2] == pytest.approx(0.667, abs=1e-3)


def test_the_shuffle_is_stable_and_differs_by_reader_and_version():
    order = shuffled_chapters("ann", "1")
    assert sorted(order) == list(range(17)) != order
    assert order == shuffled_chapters("ann", "1")
    assert order not in (shuffled_chapters("bo", "1"), shuffled_chapters("ann", "2"))


def test_a_mark_tells_only_its_shuffled_color():
    order = shuffled_chapters("ann", "1")
    color = order.index(CHAPTER_RANGES.index("390-459"))
    fragment = render_blind(marked("[390-459 CHF], no [absent 390-459 angina]"), order)
    assert re.findall("<mark.*?>", fragment) == [
        f'<mark class="c{color} letter-{LETTERS[color]} {look}">' for look in ("present", "absent")
    ]
