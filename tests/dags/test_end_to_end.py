"""Real text, from `msc load` through the scheduler to the result tables."""

import json
from urllib.parse import quote

import pytest

from msc_lib.errors import MscError
from msc_lib.sources.file_source import FileSource
from msc_lib.sources.loading import load_samples
from msc_lib.stack.airflow import embedded_connections
from tests.stack.harness import until

pytestmark = pytest.mark.airflow


def test_both_layouts_become_colored_notes_whose_offsets_slice_the_source(stack, site, corpora):
    folders = [corpora / "codiesp-en" / "train", corpora / "pubmed-diseases" / "train"]
    for folder in folders:
        assert stack.msc("load", folder).returncode == 0
    earlier = len(stack.runs("msc_annotate"))

    trained = stack.msc("run", "msc_train_colorer")
    assert trained.returncode == 0, trained.stdout + trained.stderr
    until(lambda: stack.runs("msc_annotate")[earlier:])[0].succeed()  # the promotion has started it

    source = {note["note_id"]: note["text"] for batch in FileSource(folders).notes() for note in batch.to_pylist()}
    assert site.query("SELECT mimic, count(*) FROM msc.notes GROUP BY 1 ORDER BY 1") == [(3, 1092), (4, 500)]
    segments = site.query(
        """SELECT note_id, start_offset, end_offset, chapter, substr(text, start_offset + 1, end_offset - start_offset)
           FROM msc.note_segments JOIN msc.colored_notes USING (note_id)"""
    )
    assert len(segments) > 5000
    for note_id, start, end, _, piece in segments:
        assert source[note_id][start:end] == piece == piece.strip()
    circulatory = site.query("SELECT word FROM msc.keywords WHERE chapter = '390-459' AND rank <= 30")
    assert ("hypertension",) in circulatory
    assert site.value("SELECT avg(billed::int) FROM msc.note_chapters") > 0.7

    from_command = [
        json.loads(line) for line in stack.msc("annotate", *folders, "--format", "jsonl").stdout.splitlines()
    ]
    assert {row[:4] for row in segments} == {
        (note["note_id"], each["start"], each["end"], each["chapter"])
        for note in from_command
        for each in note["segments"]
    }


def test_an_empty_notes_table_fails_at_once_with_its_cause_and_someone_is_told(stack, site, mails):
    site.source("CREATE SCHEMA mimiciv_note")
    site.source(
        "CREATE TABLE mimiciv_note.discharge (note_id text, subject_id int, hadm_id int, charttime date, text text)"
    )
    run = stack.trigger("msc_train_sections")
    assert run.wait() == "failed"
    assert "note tables are empty" in run.errors()["extract"]
    assert run.named("extract")[0]["try_number"] == 1

    assert "Notifier 1 of the Variable msc_notifiers is left out. Cannot import" in run.text("extract")
    [(subject, body)] = until(lambda: [mail for mail in mails if quote(run.run_id) in mail[1]])
    assert subject == "msc: msc_train_sections failed at the task extract"
    assert f"{stack.access.airflow_url}/dags/msc_train_sections/runs/" in body


def test_a_missing_connection_fails_the_first_task_at_once_and_is_an_outage_to_a_later_one(stack, site):
    stack.client.send("DELETE", "/api/v2/connections/msc_store")
    try:
        run = stack.trigger("msc_train_sections")
        assert run.wait() == "failed"
        assert "msc_store is not set. Add it in Airflow" in run.errors()["extract"]
        assert run.named("extract")[0]["try_number"] == 1

        stack.client.send("PATCH", f"/api/v2{run.path}/taskInstances/extract", json={"new_state": "success"})
        run.clear("find_sections")
        until(lambda: run.states()["find_sections"] in ("up_for_retry", "failed"))
        assert run.states()["find_sections"] != "failed"
        stack.client.send("PATCH", f"/api/v2{run.path}", json={"state": "failed"})
    finally:
        restored = embedded_connections(stack.access)["msc_store"] | {"connection_id": "msc_store"}
        stack.client.send("POST", "/api/v2/connections", json=restored)


def test_saved_values_reach_a_plain_run_and_an_incomplete_promotion_starts_none(stack, site):
    site.query("""INSERT INTO msc.saved_parameters VALUES ('msc_train_colorer', '{"require_approval": true}')""")
    form = {name: field["value"] for name, field in stack.client.dag("msc_train_colorer")["params"].items()}
    run = stack.trigger("msc_train_colorer", **form)
    run.wait()  # the source is empty
    assert "Saved values that apply: require_approval=true" in run.text("extract")

    runs = len(stack.runs("msc_promote"))
    with pytest.raises(MscError, match="reason"):
        stack.trigger("msc_promote", version="colorer-builtin")
    assert "version is empty" in stack.msc("run", "msc_promote", "-p", "reason=A test").stderr
    assert len(stack.runs("msc_promote")) == runs


def test_forgetting_reaches_the_embedded_source_and_starts_an_annotation(stack, site):
    load_samples(site.source_owner_url, 20)
    [(patient,)] = site.source("SELECT min(subject_id) FROM mimiciii.noteevents")
    earlier = len(stack.runs("msc_annotate"))

    forgotten = stack.msc("run", "msc_forget", "-p", f"patient_id={patient}", "-p", "reason=A test")

    assert "The patient is forgotten" in forgotten.stdout, forgotten.stderr
    assert site.query("SELECT requested_by, is_complete FROM msc.forgotten_patients") == [("admin", True)]
    assert site.source("SELECT * FROM mimiciii.noteevents WHERE subject_id = %s", patient) == []
    until(lambda: stack.runs("msc_annotate")[earlier:])[0].succeed()
