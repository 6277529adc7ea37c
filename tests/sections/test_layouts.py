import pytest

from tests.sections.marked_notes import LAYOUTS, found_headers, marked_headers


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"], ids=["LF", "CRLF", "CR"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_gives_its_marked_headers(labeler, layout, line_end):
    category, marked = LAYOUTS[layout]
    marked = marked.replace("\n", line_end)
    assert found_headers(labeler, marked, category) == marked_headers(marked)


@pytest.mark.parametrize(
    "marked",
    [
        "«Allergies=allergies»:\n«Medications=medications»:\naspirin",
        "«PLAN=plan»\nRest.",
        "we plan to see her at 10:30\nSex: F",
        "Sex: F",
        "Seen at\n10:30 by the team.",
        "See http://example.org/plan for the ratio of 1:2.",
        "She has been taking the following medications: aspirin.",
        "We sat down with her and her husband for an hour and went over the\nplan\nthat they had proposed.",
        "«Allergies=allergies»:\nAnesthesia\n\n«Plan=plan»:\nRest.",
        "«resp=physical_exam»; lungs clear.\n\n«gu=physical_exam»; good output.\n\n«plan=plan»; walk.",
        "«NEURO=physical_exam»~SEDATED.\n«CARDIAC=physical_exam»=A PACED.\n«RESP=physical_exam».....CLEAR.",
        "«INDICATION=indications»:\nPE? abscess?",
        "SICU NURSING NOTE\n«PLAN=plan»\nRest.",
        "Q: Does it hurt?\nA: Yes.",
        "Dictated By: [**Name**]\nJob Number: 12345",
        "\ufeff«Plan=plan»: rest",
        "İß µg 😀 …\n\n«Évaluation=assessment»: stable.",
        "«Soc. Hx=social_history»: retired\n«H.P.I=history_of_present_illness».: cough",
        "[«Assessment=assessment»]\nStable.\n\n[«Plan=plan»]\nRest.",
        "=== «MEDICATIONS=medications» ===\naspirin\n=== «PLAN=plan» ===\nrest",
        "**«Allergies=allergies»**: none\n**«Plan=plan»:** rest",
        "1) «Chief complaint=chief_complaint»: cough\n2) «Medications=medications»: none",
        "«IMPRESSION=assessment».  Normal study.\n\n«PLAN=plan»;  None.",
        "«MEDICATIONS=medications»\tAspirin\n«ALLERGIES=allergies»\tNone",
        "«ALLERGIES=allergies»: NKDA «MEDICATIONS=medications»: NONE «PLAN=plan»: HOME",
        "«HOSPITAL COURSE=course_of_care»:\n# ‹PE=course_of_care›: On heparin for five days, and then on warfarin.",
        "«REASON FOR CONSULTATION=chief_complaint» I was asked to see her.\n«PLAN=plan» A scan.",
        "THE WOUND WAS IRRIGATED AND WE THEN WENT ON TO THE END OF THE\nPROCEDURE.",
        "«FAMILY CANCER HISTORIES=family_history»: Mother had breast cancer.",
        "«PRE-OPERATIVE DIAGNOSS=preoperative_diagnoses»: Hernia.",
        "«APPORTIONMENT OF DISABILITY=other»: Half is due to the fall.",
        "«DISCHARGE DIAGNOSIS=discharge_diagnoses»: Pneumonia.\n\n‹SECONDARY DIAGNOSES=diagnoses›: Gout.",
        "«PROCEDURE IN DETAIL=procedure_description»: A sheath was placed.\n\n"
        "‹LEFT VENTRICULOGRAM=procedural_findings›: The ejection fraction is 60%, with normal wall motion.",
    ],
)
def test_an_edge_case_gives_its_marked_headers(labeler, marked):
    assert found_headers(labeler, marked) == marked_headers(marked)


@pytest.mark.parametrize("spaces", [2, 3, 4])
@pytest.mark.parametrize(
    "marked",
    [
        "«Chief Complaint=chief_complaint»: cough\n«History of Present Illness=history_of_present_illness»: Three days"
        " unwell\nNo fever\n«Medications=medications»: albuterol\n«Plan=plan»: rest",
        "«Subjective=history_of_present_illness»\nFeels better.\n«Objective=physical_exam»\nLungs clear.\n"
        "«Assessment=assessment»\nPneumonia, improving.\n«Plan=plan»\nHome tomorrow.",
        "«Review of Systems=review_of_systems»\nNegative for fever\n\n«Physical Exam=physical_exam»\nAbdomen soft",
        "«Allergies=allergies»:\n«Physical Exam=physical_exam»:\n‹Lungs=physical_exam›: clear\n«Plan=plan»\nRest",
    ],
)
def test_line_breaks_that_became_spaces_give_the_same_headers(labeler, marked, spaces):
    marked = marked.replace("\n", " " * spaces)
    assert found_headers(labeler, marked) == marked_headers(marked)


def test_the_columns_of_a_table_are_not_lost_lines(labeler):
    marked = "«Labs=ancillary_data»:\nTest    Result    Comments\nSodium  139       Normal"
    assert found_headers(labeler, marked) == marked_headers(marked)
