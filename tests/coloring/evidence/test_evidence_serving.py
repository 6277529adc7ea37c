from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from msc_lib.coloring.result import KINDS
from msc_lib.coloring.serving import builtin_colorer, open_colorer
from msc_lib.icd.chapters import CHAPTERS
from msc_lib.text.batch import TextBatch
from tests.pipeline import trained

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


def readings(colorer, text):
    found = colorer.color(TextBatch([text])).segments
    codes = [found.codes[code] if code >= 0 else None for code in found.code]
    return [
        (*color, KINDS[kind], code) for color, kind, code in zip(colors(colorer, text), found.kind, codes, strict=True)
    ]


def test_training_takes_nothing_from_what_the_vocabulary_knows(colorer):
    text = "She has a cough, gout, left knee pain and hearing aids. Lasix for pneumonia. Dr. Parkinson saw the thyroid."
    assert readings(colorer, text) == readings(open_colorer(builtin_colorer()), text)
    assert ("cough", "Symptoms", "problem", "R05.9") in readings(colorer, text)


def test_the_sites_own_word_is_a_problem_and_its_own_drugs_are_related(colorer):
    assert readings(colorer, "Now zorblat again. Gave flumoxin today. Gave quibrax today.") == [
        ("zorblat", "Digestive", "problem", None),
        ("flumoxin", "Circulatory", "related", None),
        ("quibrax", "Digestive", "related", None),
    ]


def test_the_sites_billing_outranks_the_vocabulary(colorer):
    text, builtin = "Has obstructive sleep apnea. Has DM.", open_colorer(builtin_colorer())
    (apnea, diabetes) = readings(builtin, text)
    assert (apnea[1], diabetes[1]) == ("Nervous", "Endocrine")
    assert readings(colorer, text) == [
        ("obstructive sleep apnea", "Symptoms", "problem", apnea[3]),
        ("DM", "Nervous", "problem", None),
    ]


def test_each_problem_of_a_list_is_a_segment(colorer, spanish_colorer):
    assert [text for text, _ in colors(colorer, "zorblat, zorblat or zorblat, cirrhosis")] == ["zorblat"] * 3 + [
        "cirrhosis"
    ]
    found = colors(spanish_colorer, "Vino con fiebre, tosferina y dolor de cabeza.")
    assert found == [(name, "Symptoms") for name in ("fiebre", "tosferina", "dolor de cabeza")]


def test_the_vocabulary_reads_only_the_english_notes_of_a_foreign_site(spanish_colorer):
    text = "Ayer vino desde el MI, segun dice su hija."
    assert colors(open_colorer(builtin_colorer()), text)
    assert not any("MI" in words for words, _ in colors(spanish_colorer, text))
    assert colors(spanish_colorer, "Previous MI, with chronic gout.")[0] == ("MI", "Circulatory")


def test_a_model_with_no_roles_still_finds_the_sites_word(model):
    older = replace(model, tensors={name: each for name, each in model.tensors.items() if not name.startswith("roles")})
    assert readings(open_colorer(older), "Now zorblat again.") == [("zorblat", "Digestive", "problem", None)]


def test_the_boilerplate_of_titles_is_no_evidence(colorer):
    assert colors(colorer, "Physical exam. Exam unknown. Blood type. Size equals dates. Skin. The disease.") == []


def test_generic_text_stays_uncolored_however_long():
    colorer = open_colorer(trained("colorer"))
    text = "Her daughter will cancel the taxi, and sign the forms on Monday at 10:30. " * 500
    assert (colors(colorer, text), chapters(colorer, text)) == ([], [])


def test_a_segment_ends_with_its_sentence(colorer):
    assert [text for text, _ in colors(colorer, "Atrial fibrillation. Atrial fibrillation")] == [
        "Atrial fibrillation"
    ] * 2


def test_a_negated_finding_keeps_its_color_and_predicts_nothing(colorer):
    coloring = colorer.color(TextBatch(["No pneumonia.", "Now pneumonia."]))
    assert [CHAPTERS[each].name for each in coloring.segments.chapter] == ["Respiratory"] * 2
    assert coloring.segments.negated.tolist() == [True, False]
    assert coloring.predicted.sum(axis=1).tolist() == [0, 1]


def test_an_abbreviation_of_the_sites_own_word_takes_its_color(colorer):
    assert colors(colorer, "Now zorblat (ZB). The ZB today.")[1:] == [("ZB", "Digestive")] * 2


WORDS = [
    "no",
    "heart",
    "failure",
    "(HF)",
    "HF",
    "zorblat",
    "pnuemonia",
    "12",
    "İß",
    "😀",
    ".",
    "\n",
    "[**Name**]",
    "x" * 80,
]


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
    def found(config):
        return colors(open_colorer(replace(model, config=config)), "Now zorblat")

    stored = model.config["settings"]
    assert len(found(model.config | {"settings": stored | {"site": {"least_billed": 9, "unproven_margin": 99}}})) == 0
    assert len(found({key: each for key, each in model.config.items() if key != "settings"})) == 1
