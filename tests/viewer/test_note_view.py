import pytest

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
def test_whole_sentences_of_the_chapter_stand_out(text, sentences):
    assert in_focus(marked(text)) == sentences


def test_a_sentence_holds_no_top_level_header():
    note = marked("Has [390-459 CHF] PLAN treat [390-459 AF]", [section(0, 8), section(8, 21, (8, 12))])
    assert in_focus(note) == ["Has CHF", "treat AF"]


def test_a_subsections_header_stays_with_its_sentence():
    note = marked("FHX: Mother: [390-459 stroke]", [section(0, 19, (0, 3)), section(5, 19, (5, 11), parent=0)])
    assert in_focus(note) == ["Mother: stroke"]
