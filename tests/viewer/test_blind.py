import re

import pytest

from msc_lib.icd.chapters import CHAPTER_RANGES
from msc_lib.results.migrations import migrate
from msc_lib.sources.loading import load_samples
from msc_lib.text.patients import SPLITS, split_of
from msc_lib.viewer.blind import GENERIC, LETTERS, agreement, render_blind, shuffled_chapters
from msc_lib.viewer.results import open_results
from tests.pipeline import Site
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


@pytest.mark.services
def test_the_words_are_the_keywords_of_the_test_split(connections, source_owner_url):
    site, texts = Site(connections, source_owner_url), {"train": "Gout.", "validation": "Anemia.", "test": "Asthma."}
    migrate(connections)
    load_samples(source_owner_url, 20)
    site.source("TRUNCATE mimiciii.noteevents")
    insert = "INSERT INTO mimiciii.noteevents (row_id, subject_id, text) VALUES (%s, %s, %s)"
    for patient, split in enumerate(split_of(range(40))):
        site.source(insert, patient, patient, texts[SPLITS[split]])
    # A word of one patient is no keyword, since it could be a name.
    site.source(insert, 100, split_of(range(40)).argmax().item(), "Psoriasis.")
    site.run("msc_annotate")
    assert site.query("SELECT word FROM msc.keywords ORDER BY word") == [("anemia",), ("asthma",), ("gout",)]
    with open_results(connections) as results:
        assert results.rows("review_words", limit=50) == [("460-519", "asthma")]
