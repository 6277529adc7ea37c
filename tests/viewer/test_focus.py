import pytest

from msc_lib.icd.chapters import CHAPTER_RANGES
from msc_lib.viewer.focus import focus_layers
from tests.render.examples import marked, section


def in_focus(note):
    layers = focus_layers(note, CHAPTER_RANGES.index("390-459"))
    return [
        note.batch.texts[0][start:end] for layer in layers for start, end in zip(layer.start, layer.end, strict=True)
    ]


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("Has [460-519 asthma]. Known [390-459 CHF] (EF 20%). Walks.", ["Known CHF (EF 20%)."]),
        ("[390-459 CHF] and [390-459 angina]\n\nWalks.", ["CHF and angina"]),
        ("Has [460-519 asthma].", []),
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
