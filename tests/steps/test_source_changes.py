"""Notes that the source deletes or changes never come back, and a damaged source is never published."""

import pytest

from msc_lib.errors import MscError
from msc_lib.results import source_check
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
    f"UPDATE {DIAGNOSES} SET hadm_id = hadm_id + 1000000": "no diagnoses under their encounter_id",
    f"""UPDATE {DIAGNOSES} d SET hadm_id = coalesce(
            (SELECT min(hadm_id) FROM {DIAGNOSES} WHERE hadm_id > d.hadm_id), (SELECT min(hadm_id) FROM {DIAGNOSES})
        )""": "now has other codes",
    f"UPDATE {DIAGNOSES} SET icd9_code = 'I509' WHERE seq_num = 2": "no valid code",
    f"""INSERT INTO {DIAGNOSES} (hadm_id, seq_num, icd9_code)
        SELECT -n, 1, '486' FROM generate_series(1, 50) n""": "new, with under half",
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


def load_admissions(site, day, codes):
    """Adds the 30 admissions of one day, each billed for `codes`."""
    site.source(
        f"""INSERT INTO {DIAGNOSES} (hadm_id, seq_num, icd9_code)
            SELECT -(30 * %s + n), seq_num, code
            FROM generate_series(1, 30) n, unnest(%s) WITH ORDINALITY codes (code, seq_num)""",
        day,
        codes,
    )


CODES = ["486", "4280", "4019", "25000", "5849", "2724", "5990", "2859"]


@pytest.mark.parametrize(
    ("codes", "finding"), [(["I509"] * 8, "no valid code"), (CODES[:1], "under half")], ids=["ICD-10", "first only"]
)
def test_damage_in_daily_loads_is_caught_and_ordinary_loads_pass(site, codes, finding):
    def load_and_plan(day, codes):
        load_admissions(site, day, codes)
        site.start("msc_annotate", {})("plan")

    for day in range(40):  # so that a day's load is under 5% of the table
        load_admissions(site, day, CODES)
    load_and_plan(40, CODES)
    site.source(f"DELETE FROM {DIAGNOSES} WHERE hadm_id BETWEEN -400 AND -1 AND seq_num = 8")  # more than a day adds
    load_and_plan(41, CODES[:5])
    load_and_plan(42, [*CODES, "4X"])

    load_and_plan(43, codes)  # too few to judge yet
    with pytest.raises(MscError, match=finding):
        load_and_plan(44, codes)


@pytest.mark.parametrize("dag_id", ["msc_annotate", "msc_train_colorer", "msc_train_sections"])
def test_damage_to_one_small_category_stops_the_run(larger_site, dag_id, monkeypatch):
    site = larger_site
    site.source(
        f"""UPDATE {NOTES} SET category = 'Rare' WHERE row_id IN (
                SELECT row_id FROM {NOTES} WHERE length(text) > 600 AND hadm_id IS NOT NULL ORDER BY 1 LIMIT 18);
            CREATE TABLE mimiciii.notes AS TABLE {NOTES}"""
    )
    if dag_id == "msc_annotate":  # as on a large source, where the sample may miss the category
        monkeypatch.setattr(source_check, "_SAMPLE_SIZE", 20)
    site.run("msc_annotate", categories=["Rare"])
    step = site.start(dag_id, {})
    for damage, finding in {"text = left(text, 255)": "half of their text", "hadm_id = hadm_id + 1": "moved"}.items():
        site.source(
            f"""TRUNCATE {NOTES}; INSERT INTO {NOTES} TABLE mimiciii.notes;
                UPDATE {NOTES} SET {damage} WHERE category = 'Rare'"""
        )
        with pytest.raises(MscError, match=f"(18 of 18 published|'Rare', 18 of 18 sampled) notes.*{finding}"):
            step("plan" if dag_id == "msc_annotate" else "extract")


def test_a_rollback_brings_back_no_note_that_a_shard_saw_changed(annotated):
    old = shown_colorer(annotated)
    [(redacted,), (deleted,)] = annotated.query("SELECT note_id::int FROM msc.notes ORDER BY 1 LIMIT 2")
    annotated.install("colorer", seed=1)
    step = annotated.start("msc_annotate", {"max_failed_share": 0.05})
    step("plan")
    annotated.source(f"UPDATE {NOTES} SET text = 'Redacted.' WHERE row_id = {redacted}")
    annotated.source(f"DELETE FROM {NOTES} WHERE row_id = {deleted}")
    step("annotate", 0)
    step("keywords")
    step("publish")

    annotated.run("msc_promote", version=old, reason="Back")

    assert (shown_colorer(annotated), outdated(annotated)) == (old, [])
    annotated.run("msc_annotate")
    assert annotated.published() == annotated.undisturbed()


def test_a_confirmed_removal_holds_when_its_run_is_overtaken(annotated):
    delete_retract_and_redact(annotated)
    step = prepared(annotated, confirm_removal=True)
    annotated.install("colorer", seed=1)
    assert "skipped" in step("publish")

    assert annotated.run("msc_annotate")["removed"] > 15
    assert outdated(annotated) == []
