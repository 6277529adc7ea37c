"""Which specialist is shown which sentence."""

import doctest

import numpy as np
import pytest

import msc_lib
from msc_lib.annotator import Annotator, builtin_models
from msc_lib.bundle import PACKAGE
from msc_lib.coloring.corrections import TermCorrection
from msc_lib.document import notes_of
from msc_lib.icd.chapters import CHAPTERS

NAMES = {chapter.range: chapter.name for chapter in CHAPTERS}
SUMMARY = """History of Present Illness:
She came in with three days of orthopnea. Her daughter drove her to the hospital.

Social History:
She lives with her husband.

Hospital Course:
# Heart failure: The ejection fraction was 25%. She felt better by the third day. Coreg was continued.

# Acute kidney injury: Creatinine peaked at 2.4. It will be checked again on Friday.

Discharge Medications:
1. Lasix 40 mg daily.
2. Multivitamin daily.
3. Albuterol inhaler.
"""
OPERATION = """PREOPERATIVE DIAGNOSIS: Torn medial meniscus, left knee.

PROCEDURE PERFORMED: Left knee arthroscopy and meniscectomy.

DESCRIPTION OF PROCEDURE: After informed consent, general endotracheal anesthesia was induced. The leg was prepped and
draped in the usual sterile fashion. The arthroscope was passed into the joint. The loose flap was trimmed back to a
firm rim. The cruciate ligaments were intact. Sponge and needle counts were correct. She went to the recovery room in
stable condition.
"""


@pytest.fixture(scope="module")
def nlp():
    return msc_lib.load()


def readers(note, words):
    """The chapters whose passages hold these words."""
    at = note.text.index(words)
    return {NAMES[each.chapter] for each in note.passages if each.start <= at < each.end}


@pytest.mark.parametrize(
    ("text", "chapters"),
    [
        ("Coreg 12.5 mg twice a day.", "Circulatory"),
        ("Denies chest pain.", "Circulatory"),
        ("She has had nausea.", "Digestive"),
        ("She has lung cancer.", "Neoplasms Respiratory"),
        ("He had a stroke.", "Circulatory Nervous"),
        ("He has a hip fracture.", "Injury Musculoskeletal"),
        ("Pupils are equal and reactive.", "Nervous"),
        ("Started on nebivolol.", "Circulatory"),
        ("Started on zabolol.", "Circulatory"),
        ("Denies cough, dysuria, palpitations and diarrhea.", "Respiratory Genitourinary Circulatory Digestive"),
        ("She has acute kidney injury.", "Genitourinary"),
        ("She has fatigue.", ""),
        ("There was some bleeding.", ""),
        ("Heart rate 80, respiratory rate 16.", ""),
        ("Seen by Dr. Lung.", ""),
    ],
)
def test_a_sentence_by_itself(nlp, text, chapters):
    assert readers(nlp(text), text) == set(chapters.split())


@pytest.mark.parametrize(
    ("text", "words", "chapters"),
    [
        (SUMMARY, "ejection fraction", "Circulatory"),
        (SUMMARY, "She felt better", "Circulatory"),
        (SUMMARY, "checked again", "Genitourinary"),
        (SUMMARY, "Lasix", "Circulatory"),
        (SUMMARY, "Albuterol", "Respiratory"),
        (SUMMARY, "Multivitamin", ""),
        (SUMMARY, "husband", ""),
        (SUMMARY, "Discharge Medications", ""),
        (OPERATION, "endotracheal", ""),
        (OPERATION, "counts were correct", ""),
        ("Physical Exam:\nCV: Unchanged from yesterday.\nSkin: Intact.", "Unchanged", "Circulatory"),
        ("Physical Exam:\nCV: Unchanged from yesterday.\nSkin: Intact.", "Intact", "Skin"),
    ],
    ids=lambda value: value[:20],
)
def test_a_sentence_in_its_note(nlp, text, words, chapters):
    assert readers(nlp(text), words) == set(chapters.split())


def test_a_step_of_an_operation_goes_with_what_the_report_is_about(nlp):
    step = "The loose flap was trimmed back to a\nfirm rim."
    assert "Musculoskeletal" in readers(nlp(OPERATION), step)
    assert not nlp(step).passages


def test_a_nurses_label_holds_until_the_next_line(nlp):
    note = nlp("gu- anuric. no change from last night.\nsocial- son called.\nid- nothing new.")
    found = [readers(note, each) for each in ("no change", "son", "nothing new")]
    assert found == [{"Genitourinary"}, set(), {"Infectious"}]


def test_a_run_of_sentences_is_one_passage(nlp):
    note = nlp("Assessment:\nHeart failure is worse. Troponin is flat. Continue Coreg.\n\nSocial History:\nMarried.")
    [passage] = note.passages
    assert passage.text == "Heart failure is worse. Troponin is flat. Continue Coreg."
    assert 0.5 <= passage.score <= 1


def test_a_notes_passages_do_not_depend_on_its_batch(nlp):
    texts = ["Continue Coreg.", "", "Continue Coreg.", SUMMARY, "...", "It is better.", OPERATION, "Skin", ": warm"]
    together = notes_of(nlp.annotator.annotate(texts, [""] * len(texts)))
    assert [note.passages for note in together] == [nlp(text).passages for text in texts]
    assert all(np.all(np.diff([each.start for each in note.passages]) >= 0) for note in together)


def test_with_no_section_labeler_a_label_still_counts():
    annotator = Annotator.from_models({"colorer": builtin_models()["colorer"]})
    [note] = notes_of(annotator.annotate(["She is married. ID: no change."], [""]))
    assert [(each.text, NAMES[each.chapter]) for each in note.passages] == [("ID: no change.", "Infectious")]


@pytest.mark.parametrize(("chapter", "expected"), [(None, set()), ("290-319", {"Mental"})])
def test_a_correction_outranks_the_cues_in_its_wording(nlp, chapter, expected):
    text = "She joined the Cardiac Club."
    annotator = Annotator.from_models(builtin_models(), [TermCorrection("cardiac club", chapter=chapter)])
    assert readers(nlp(text), text) == {"Circulatory"}
    assert readers(notes_of(annotator.annotate([text], [""]))[0], text) == expected


def test_the_manuals_example():
    failed, attempted = doctest.testfile(
        str(PACKAGE.parent / "docs" / "passages.md"), module_relative=False, encoding="utf-8"
    )
    assert (failed, attempted > 0) == (0, True)
