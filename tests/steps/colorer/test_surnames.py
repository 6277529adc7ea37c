"""Readers who may not see note text do see the keywords, and a count of patients cannot keep out a common name."""

import re

import pytest

pytestmark = [pytest.mark.services, pytest.mark.slow]

# The commonest, and some that are also a problem, an eponym or a body part.
SURNAMES = """smith johnson williams brown jones garcia miller davis rodriguez martinez hernandez lopez wilson anderson
taylor nguyen patel cohen murphy kowalski burns stone rash graves bell addison hodgkin hand blood hart""".split()  # noqa: SIM905


def test_no_surname_is_a_keyword_but_a_disease_named_after_somebody_is(site):
    of_each_patient = "SELECT min(row_id) FROM mimiciii.noteevents WHERE iserror IS NULL GROUP BY subject_id"
    notes = sorted(row_id for (row_id,) in site.source(of_each_patient))
    sentences = [f"Mr {x} pneumonia. {x} heart failure. Mrs. {x} has diabetes." for x in map(str.title, SURNAMES)]
    for number, sentence in enumerate([*sentences, "Dr. Parkinson treats her for Parkinson's disease."]):
        patients = [notes[(3 * number + each) % len(notes)] for each in range(3)]
        site.source(
            "UPDATE mimiciii.noteevents SET text = text || %s WHERE row_id = ANY(%s)", f"\n\n{sentence}", patients
        )

    assert site.run("msc_train_colorer")["decision"] == "promoted"
    site.run("msc_annotate")

    keywords = {word for (word,) in site.query("SELECT word FROM msc.keywords")}
    # A synthetic note may have a kidney stone or a blood culture, but no such word stands alone or before a diagnosis.
    leak = re.compile(rf"({'|'.join(SURNAMES)})( (pneumonia|heart failure|heart|has diabetes))?")
    assert [word for word in keywords if leak.fullmatch(word)] == []
    assert {"heart failure", "pneumonia"} <= keywords
    assert any(re.fullmatch("parkinson('s)? disease", word) for word in keywords)
