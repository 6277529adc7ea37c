"""Notes that the source deletes or changes never come back, and a damaged source is never published."""

import pytest

from msc_lib.errors import MscError
from msc_lib.text.batch import MAX_NOTE_CHARACTERS
from tests.steps.test_publication import prepared, shown_colorer

pytestmark = pytest.mark.services

NOTES, DIAGNOSES = "mimiciii.noteevents", "mimiciii.diagnoses_icd"


def outdated(site):
    """The published notes that the source no longer holds in that form."""
    source = dict(site.source(f"SELECT row_id::text, text FROM {NOTES} WHERE iserror IS DISTINCT FROM '1'"))
    return [
        note_id
        for note_id, text in site.query("SELECT note_id, text FROM msc.colored_notes")
        if source.get(note_id) != text
    ]


def delete_retract_and_redact(site):
    site.source(
        f"""DELETE FROM {NOTES} WHERE row_id % 10 = 0;
            UPDATE {NOTES} SET iserror = '1' WHERE row_id % 40 = 1;
            UPDATE {NOTES} SET text = 'Redacted. Sepsis.' WHERE row_id % 40 = 2"""
    )


@pytest.mark.parametrize("typed", [{}, {"categories": ["Radiology"], "save_parameters": True}], ids=["all", "filter"])
def test_a_rollback_brings_no_note_back(annotated, typed):
    old = shown_colorer(annotated)
    annotated.install("colorer", seed=1)
    annotated.run("msc_annotate")
    delete_retract_and_redact(annotated)
    annotated.run("msc_annotate", confirm_removal=True, keyword_min_patients=6, **typed)
    assert outdated(annotated) == []
    notes = annotated.query("SELECT note_id FROM msc.notes ORDER BY 1")
    assert annotated.query("SELECT note_id FROM msc_data.note_texts EXCEPT SELECT note_id FROM msc.notes") == []

    annotated.run("msc_promote", version=old, reason="Back")

    assert (shown_colorer(annotated), outdated(annotated)) == (old, [])
    assert annotated.value("SELECT min(patients) FROM msc.keywords") == 6
    annotated.run("msc_annotate", **typed)
    assert annotated.query("SELECT note_id FROM msc.notes ORDER BY 1") == notes
    assert annotated.published() == annotated.undisturbed()


def test_what_an_unfinished_run_saw_holds_for_a_rollback_and_for_an_earlier_run(annotated):
    old = shown_colorer(annotated)
    annotated.install("colorer", seed=1)
    annotated.run("msc_annotate")
    earlier = prepared(annotated, force=True)
    delete_retract_and_redact(annotated)
    annotated.start("msc_annotate", {"confirm_removal": True})("plan")

    assert "skipped" in earlier("publish")
    annotated.run("msc_promote", version=old, reason="Back")
    assert outdated(annotated) == []


DAMAGE = {
    f"DELETE FROM {DIAGNOSES} WHERE seq_num > 1": "diagnosis rows are gone",
    f"UPDATE {DIAGNOSES} SET hadm_id = hadm_id + 1000000": "no diagnoses under their hadm_id",
    f"""UPDATE {DIAGNOSES} d SET hadm_id = coalesce(
            (SELECT min(hadm_id) FROM {DIAGNOSES} WHERE hadm_id > d.hadm_id), (SELECT min(hadm_id) FROM {DIAGNOSES})
        )""": "now has other codes",
    f"UPDATE {DIAGNOSES} SET icd9_code = 'I509' WHERE seq_num = 2": "no valid code",
    f"""INSERT INTO {DIAGNOSES} (hadm_id, seq_num, icd9_code)
        SELECT -n, 1, '486' FROM generate_series(1, 20) n""": "new, with under half",
    f"UPDATE {NOTES} SET hadm_id = hadm_id + 1": "another patient or admission",
    f"UPDATE {NOTES} SET text = left(text, 40)": "lost over half of their text",
    f"UPDATE {NOTES} SET text = U&'\\00A0\\2003' WHERE row_id % 2 = 0": "notes are gone",
}


def test_a_damaged_source_stops_the_run_until_it_is_confirmed(annotated):
    before = annotated.published()
    annotated.source(f"CREATE TABLE mimiciii.notes AS TABLE {NOTES}; CREATE TABLE mimiciii.codes AS TABLE {DIAGNOSES}")
    missed = []
    for damage, finding in DAMAGE.items():
        annotated.source(
            f"""TRUNCATE {NOTES}, {DIAGNOSES};
                INSERT INTO {NOTES} TABLE mimiciii.notes; INSERT INTO {DIAGNOSES} TABLE mimiciii.codes; {damage}"""
        )
        try:
            annotated.start("msc_annotate", {})("plan")
            missed.append(finding)
        except MscError as error:
            assert pytest.RaisesExc(MscError, match=f"{finding}.*confirm_removal").matches(error), error  # noqa: PT017
    assert missed == []
    assert annotated.published() == before

    annotated.run("msc_annotate", confirm_removal=True)
    assert "up to date already" in annotated.run("msc_annotate")["outcome"]


@pytest.mark.parametrize("change", ["text = ''", "text = left(text, 9)", "hadm_id = 1", "iserror = '1'"])
def test_notes_that_change_after_the_plan_are_not_published(site, change):
    site.install("colorer")
    step = site.start("msc_annotate", {})
    step("plan")
    site.source(f"UPDATE {NOTES} SET {change} WHERE row_id % 2 = 0")
    with pytest.raises(MscError, match="during the run"):
        step("annotate", 0)


def test_a_run_says_what_it_changed_besides_notes(annotated):
    def outcome(**typed):
        return annotated.run("msc_annotate", **typed)["outcome"]

    annotated.source(f"UPDATE {DIAGNOSES} SET icd9_code = '7670' WHERE row_id = (SELECT min(row_id) FROM {DIAGNOSES})")
    outcomes = {"billing": outcome()}
    annotated.source(
        f"INSERT INTO {NOTES} (row_id, subject_id, text) VALUES (9001, 7, repeat('x', %s))", MAX_NOTE_CHARACTERS + 1
    )
    outcomes["skipped notes"] = outcome()
    assert "up to date already" in outcome()
    outcomes["keywords"] = outcome(keyword_min_patients=9)

    for changed, said in outcomes.items():
        assert said.startswith("Published.")
        assert said.endswith(f"Also changed: {changed}.")
