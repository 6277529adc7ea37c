import pytest

from msc_lib.api import Pipeline
from msc_lib.coloring.corrections import TermCorrection, normalize_wording

HEART, LUNGS = "390-459", "460-519"


def found(corrections, text, category=None):
    segments = Pipeline({}, corrections)(text, category).segments
    return [(each.text, each.code or each.chapter, each.assertion) for each in segments]


def test_a_wording_gets_a_code_a_chapter_or_no_color_and_its_assertion():
    corrections = [
        TermCorrection("wobbly ticker", code="I48.91"),
        TermCorrection("pneumonia", chapter=HEART),
        TermCorrection("asthma"),
        TermCorrection("zorblax", chapter=LUNGS, kind="related"),
    ]
    note = Pipeline({}, corrections)("Has Wóbbly-ticker and asthma. No pneumonia. Takes zorblax. Anemia.")
    assert [(each.text, each.chapter, each.code, each.kind, each.assertion) for each in note.segments] == [
        ("Wóbbly-ticker", HEART, "I48.91", "problem", "present"),
        ("pneumonia", HEART, None, "problem", "absent"),
        ("zorblax", LUNGS, None, "related", "present"),
        ("Anemia", "280-289", "D64.9", "problem", "present"),
    ]
    assert "I48.91" in [each.code for each in note.codes]


@pytest.mark.parametrize(
    ("wording", "text", "matched"),
    [
        ("blue sky", "Blue, sky. Blue. Sky blue\n\nsky; blue skyline; BLUE SKY and blue", ["BLUE SKY"]),
        ("sky, blue", "sky, blue and sky blue", ["sky, blue", "sky blue"]),
        ("ZOO", "zoo, Zoo, ZOO", ["ZOO"]),
        ("zoo", "zoo, ZOO, seen by Dr. Zoo", ["zoo", "ZOO"]),
        ("zoo zoo", "zoo zoo zoo", ["zoo zoo"]),
        ("220", "zinc 220 mg, 2200", ["220"]),
        ("§§", "§§ zoo", []),
        ("zoo", "", []),
    ],
)
def test_what_a_wording_matches(wording, text, matched):
    assert [each[0] for each in found([TermCorrection(wording, chapter=HEART)], text) if each[1] == HEART] == matched


def test_equally_likely_codes_come_in_one_order_in_any_batch():
    nlp, text = Pipeline({}, [TermCorrection("zorblax", code="D64.9")]), "Has zorblax and hypertension."
    alone, _, beside_anemia = nlp.pipe([text, "Anemia.", text])  # the first batch is one note
    assert [each.code for each in alone.codes] == [each.code for each in beside_anemia.codes] == ["D64.9", "I10"]


def test_the_longer_wording_counts_then_the_one_for_a_category_then_the_later():
    corrections = [
        TermCorrection("big zoo", code="I10"),
        TermCorrection("zoo", "Radiology", code="J18.9"),
        TermCorrection("zoo", code="E11.9"),
        TermCorrection("Zoo", code="N17.9"),
    ]
    notes = Pipeline({}, corrections).pipe(["big zoo, zoo", "zoo big", "zoo"], ["radiology ", "Nursing", "Nursing"])
    assert [[each.code for each in note.segments] for note in notes] == [["I10", "J18.9"], ["N17.9"], ["N17.9"]]
    assert found([TermCorrection("failure", in_longer_names=True)], "Has heart failure.") == []
    sparing = [TermCorrection("pneumonia", code="J69.0")]
    assert [each[1] for each in found(sparing, "Pneumonia. Has lobar pneumonia. Pneumonia.")] == [
        "J69.0",
        "J18.1",
        "J69.0",
    ]


def test_a_typed_wording_is_set_apart_from_the_models_terms_and_is_in_no_repr():
    corrections = [TermCorrection("quixote", code="I10"), TermCorrection("pneumonia", code="J69.0")]
    segments = Pipeline({}, corrections).annotator.annotate(["quixote, pneumonia"], [""]).coloring.segments
    assert [segments.terms[each] for each in segments.term] == [" quixote", "pneumonia"]
    assert "quixote" not in repr(corrections)


def test_spellings_that_match_alike_are_stored_alike():
    typed = [" Heart\nFailure.", "(MS)", "GOUTY TOE", "..."]
    assert list(map(normalize_wording, typed)) == ["heart failure", "MS", "gouty toe", ""]
