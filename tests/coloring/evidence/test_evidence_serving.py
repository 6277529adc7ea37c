from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from msc_lib.coloring.serving import open_colorer
from msc_lib.icd.chapters import CHAPTERS
from msc_lib.text.batch import TextBatch

pytestmark = pytest.mark.slow


def colors(colorer, text):
    found = colorer.color(TextBatch([text])).segments
    return [(text[a:b], CHAPTERS[c].name) for a, b, c in zip(found.start, found.end, found.chapter, strict=True)]


def chapters(colorer, text):
    return [CHAPTERS[index].name for index in np.flatnonzero(colorer.color(TextBatch([text])).predicted[0])]


@pytest.mark.parametrize(
    ("phrase", "chapter"),
    [
        ("congestive heart failure", "Circulatory"),
        ("congestive heart\nfailure", "Circulatory"),
        ("acute kidney failure", "Genitourinary"),
        ("zorblat", "Digestive"),
    ],
)
def test_a_billed_condition_is_colored_whole(colorer, phrase, chapter):
    assert colors(colorer, f"we explained {phrase} to him") == [(phrase, chapter)]
    assert chapters(colorer, f"we explained {phrase} to him") == [chapter]


@pytest.mark.parametrize(
    ("word", "chapter"),
    [
        ("pnuemonia", "Respiratory"),
        ("diabtes", "Endocrine"),
        ("anaemia", "Blood"),
        ("zorblats", "Digestive"),
        ("preeclampsia", "Pregnancy"),
        ("prematurity", "Perinatal"),
        ("osteomyelitis", "Musculoskeletal"),
        ("glaucoma", "Nervous"),
    ],
)
def test_misspelled_words_and_chapters_that_were_never_billed_are_colored(colorer, word, chapter):
    assert colors(colorer, f"we explained {word} to him") == [(word, chapter)]


@pytest.mark.parametrize(
    ("name", "chapter"),
    [
        ("Coronary artery disease", "Circulatory"),
        ("Heart failure", "Circulatory"),
        ("acute kidney injury", "Genitourinary"),
        ("urinary tract\ninfections", "Genitourinary"),
        ("UTI", "Genitourinary"),
        ("type 2 diabetes mellitus", "Endocrine"),
        ("subdural hematoma", "Injury"),
        ("Huntington's disease", "Nervous"),
        ("Huntington disease", "Nervous"),
    ],
)
def test_a_known_name_is_one_segment_and_speaks_for_no_other_chapter(colorer, name, chapter):
    assert colors(colorer, f"Today: {name} again") == [(name, chapter)]
    assert set(chapters(colorer, f"Today: {name} again")) <= {chapter}


def test_the_term_of_a_name_is_its_diagnosis_and_not_its_qualifier(colorer):
    found = colorer.color(TextBatch(["Type 2 diabetes mellitus"])).segments
    assert [found.terms[each] for each in found.term] == ["diabetes mellitus"]


def test_the_boilerplate_of_titles_is_no_evidence(colorer):
    assert colors(colorer, "Physical exam. Exam unknown. Blood type. Size equals dates. Skin. The disease.") == []


def test_generic_text_stays_uncolored_however_long(colorer):
    text = "Her daughter will cancel the taxi, and sign the forms on Monday at 10:30. " * 500
    assert (colors(colorer, text), chapters(colorer, text)) == ([], [])


def test_a_segment_ends_with_its_sentence(colorer):
    assert [text for text, _ in colors(colorer, "Atrial fibrillation. Atrial fibrillation")] == [
        "Atrial fibrillation"
    ] * 2


def test_a_small_word_does_not_split_a_segment(colorer):
    assert colors(colorer, "Anemia of anemia, or anemia")[0] == ("Anemia of anemia", "Blood")


def test_a_negated_finding_keeps_its_color_and_predicts_nothing(colorer):
    coloring = colorer.color(TextBatch(["No pneumonia.", "Now pneumonia."]))
    assert [CHAPTERS[each].name for each in coloring.segments.chapter] == ["Respiratory"] * 2
    assert coloring.segments.negated.tolist() == [True, False]
    assert coloring.predicted.sum(axis=1).tolist() == [0, 1]


def test_an_abbreviation_takes_the_color_that_its_own_note_gives_it(colorer):
    text = "we explained acute kidney failure (AKF) to him. The AKF today. The akf today."
    assert [each for each in colors(colorer, text) if "akf" in each[0].lower()][1:] == [("AKF", "Genitourinary")]
    assert colorer.color(TextBatch([text, "The AKF today."])).segments.note.max() == 0


WORDS = ["no", "heart", "failure", "(HF)", "HF", "pnuemonia", "12", "İß", "😀", ".", "\n", "[**Name**]", "x" * 80]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(texts=st.lists(st.lists(st.sampled_from(WORDS), max_size=10).map(" ".join), max_size=4))
def test_a_notes_result_does_not_depend_on_its_batch(colorer, texts):
    together = colorer.color(TextBatch(texts))
    assert together.probabilities.shape == (len(texts), len(CHAPTERS))
    for note, text in enumerate(texts):
        alone = colorer.color(TextBatch([text]))
        np.testing.assert_array_equal(alone.probabilities[0], together.probabilities[note])
        for column in ("start", "end", "chapter", "score", "negated"):
            mine = getattr(together.segments, column)[together.segments.note == note]
            np.testing.assert_array_equal(getattr(alone.segments, column), mine)


def test_the_stored_model_spells_out_no_word_of_the_notes(model):
    assert not any(b"zorblat" in content for content in model.to_files().values())


def test_a_model_is_served_with_its_own_settings_or_else_with_the_first_releases(model):
    def first_segment(config):
        return colors(open_colorer(replace(model, config=config)), "Anemia of anemia")[0][0]

    stored = model.config["settings"]
    no_bridges = stored | {"phrases": stored["phrases"] | {"longest_bridge": 0}}
    assert first_segment(model.config | {"settings": no_bridges}) == "Anemia"
    assert first_segment({key: each for key, each in model.config.items() if key != "settings"}) == "Anemia of anemia"
