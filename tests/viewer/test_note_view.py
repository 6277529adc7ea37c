import re

import pytest

from msc_lib.document import Passage
from msc_lib.viewer.note_view import passages_of, view_note
from tests.render.examples import EVERY_LOOK, marked, section


def in_focus(note):
    return [note.text[start:end] for start, end in passages_of(note, "390-459")]


def test_the_legend_counts_only_problems_that_are_present():
    assert view_note(marked(EVERY_LOOK), None).counts == {"390-459": 1}


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("Has [460-519 asthma]. Known [390-459 CHF] (EF 20%). Walks.", ["Known CHF (EF 20%)."]),
        ("[390-459 CHF] and [390-459 angina]\n\nWalks.", ["CHF and angina"]),
        ("Has [460-519 asthma].", []),
        ("No [absent 390-459 CHF]. On [related 390-459 digoxin].", []),
        ("Dr. Lee saw [390-459 CHF]. Walks.", ["Dr. Lee saw CHF."]),
        ("...", []),
    ],
)
def test_sentences_stand_in_where_a_chapter_has_no_passages(text, sentences):
    assert in_focus(marked(text)) == sentences


def test_a_sentence_holds_no_top_level_header():
    note = marked("Has [390-459 CHF] PLAN treat [390-459 AF]", [section(0, 8), section(8, 21, (8, 12))])
    assert in_focus(note) == ["Has CHF", "treat AF"]


def test_a_subsections_header_stays_with_its_sentence():
    note = marked("FHX: Mother: [390-459 stroke]", [section(0, 19, (0, 3)), section(5, 19, (5, 11), parent=0)])
    assert in_focus(note) == ["Mother: stroke"]


def with_passages():
    """One passage runs over a section's start, and another overlaps it."""
    note = marked("EF 20%. PLAN: Lasix for [580-629 AKI]. Walks.", [section(0, 8), section(8, 35, (8, 12))])
    note.passages.extend([Passage("", 0, 28, "390-459", 0.9), Passage("", 14, 28, "580-629", 0.9)])
    return note


def test_a_passage_is_one_stop_and_keeps_the_sections_within_it():
    view = view_note(with_passages(), "390-459", at=[14])
    assert (view.stops, view.counts) == (1, {"580-629": 1, "390-459": 0})
    assert re.findall(r'id="([^"]*)"', view.html) == ["section-0", "section-1", "match"]
    assert re.findall(r'data-stop="(\d)"', view.html) == ["0", "0", "0"]
    assert "<mark" not in view.html, "another chapter's marks are left out"


def test_with_no_focus_each_stretch_names_its_chapters_and_matches_are_stops():
    view = view_note(with_passages(), None, lambda topic: "Our own title", at=[24, 999])
    assert re.findall(r'data-bands="([^"]*)"', view.html) == ["c6", "c6", "c6 c9"]
    assert view.stops == 1
    assert re.search(r'id="match"><mark[^>]*>AKI<', view.html)
    assert view.html.count('data-topic="Our own title"') == 2
