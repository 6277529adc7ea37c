from dataclasses import replace

import pytest

from benchmarks.sections_layouts import score_layouts
from msc_lib.sections.finder.lexicon import Lexicon
from msc_lib.sections.table import HeaderTable
from tests.sections.marked_notes import found_headers, marked_headers

BEFORE = "«Chief Complaint=chief_complaint»: cough\n«Allergies=allergies»: none\n"


def test_the_layouts_of_every_note_category_meet_their_floors(labeler):
    scores = score_layouts(labeler, "tuning")
    assert scores.header_f1 >= 0.97, scores.errors
    assert scores.topic_accuracy >= 0.98, scores.errors
    assert scores.matched_as_subsection < 0.08


@pytest.mark.parametrize(
    "marked",
    [
        BEFORE + "«Assessment and Plan=assessment»:\nImproving.\n‹Imaging=assessment›: none today\n"
        "‹Consults=assessment›: Surgery\n«Code status=other»: Full\n«Disposition=discharge_disposition»: ICU",
        BEFORE + "«Assessment=assessment»:\n‹Neuro=assessment›: awake\n«Plan=plan»: home",
        BEFORE + "«Assessment=assessment»: stable\n‹Medications=medications›: aspirin",
        BEFORE + "«Hospital Course=course_of_care»: brief\n«Medications on admission=medications»: aspirin",
        "«HOSPITAL COURSE=course_of_care»: Admitted.\n\n‹POSTOPERATIVE DAY TWO=course_of_care›: She was extubated, and"
        " walked in the hall.\n\n«DISCHARGE MEDICATIONS=discharge_medications»: None.",
        "«Social History=social_history»: widowed\n‹Clergy=social_history›: her own minister comes on most weekdays"
        "\n«Plan=plan»: visit again",
        "«Labs=ancillary_data»:\nAnion gap:\n14 mEq/L\n«Plan=plan»: repeat",
        "WARD ROUND\n\n«ASSESSMENT=assessment»\nStable.\n\n«PLAN=plan»\nHome.",
        "«O=physical_exam»: Lungs clear. «A=assessment»: Stable. «P=plan»: Wean.",
        "«Resp=physical_exam»\n‹O=physical_exam›: Lungs clear.\n‹A=assessment›: Stable.\n‹P=plan›: Wean.\n\n"
        "«GI=physical_exam»\n‹O=physical_exam›: Soft.\n‹A=assessment›: Tolerating.\n‹P=plan›: Advance.",
    ],
)
def test_items_and_fields_stay_below_the_top_level(labeler, marked):
    assert found_headers(labeler, marked) == marked_headers(marked)


SUMMARY = (
    "«Pertinent Results=ancillary_data»:\nNone.\n\n«{course}=course_of_care»:\nShe did well.\n\n"
    "{issues}:\nRepeat the film.\n\n«Discharge Disposition=discharge_disposition»:\nHome"
)


def test_only_a_forms_next_heading_ends_a_section_of_it(labeler):
    marked = SUMMARY.format(course="Brief Hospital Course", issues="‹Transitional Issues=plan›")
    assert found_headers(labeler, marked) == marked_headers(marked)


def test_one_sign_does_not_make_a_form(labeler):
    marked = SUMMARY.format(course="Hospital Course", issues="«Transitional Issues=plan»")
    assert found_headers(labeler, marked) == marked_headers(marked)


def test_a_corrected_header_opens_a_section_even_in_a_form(labeler):
    table = HeaderTable.shipped().corrected({"Transitional Issues": "plan"})
    marked = SUMMARY.format(course="Brief Hospital Course", issues="«Transitional Issues=plan»")
    assert found_headers(replace(labeler, lexicon=Lexicon(table)), marked) == marked_headers(marked)
