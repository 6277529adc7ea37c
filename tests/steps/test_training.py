"""The steps around training: what is extracted, when a run is skipped, and which candidate becomes current."""

import json
from hashlib import sha256

import pyarrow as pa
import pytest

from msc_lib.errors import MscError
from msc_lib.sources.csv_source import CsvSource
from msc_lib.sources.database_source import SourceSchemas, open_source
from msc_lib.sources.loading import load_samples
from msc_lib.steps import extracted
from msc_lib.steps.training import patient_order
from msc_lib.steps.training.extraction import extract_notes
from msc_lib.store.object_store import FolderStore
from msc_lib.store.s3_store import S3Store
from msc_lib.store.workspace import Workspace
from msc_lib.synthetic.folder import write_folder

pytestmark = pytest.mark.services


def current(site, kind):
    return site.value("SELECT max(version) FROM msc.model_versions WHERE state = 'current' AND kind = %s", kind)


def extract_from_database(site, work):
    with open_source(site.connections, SourceSchemas()) as source:
        return extract_notes(source, work, "colorer", {})


def test_extraction_keeps_patients_whole_and_trains_on_no_unlabelled_note(site, tmp_path, monkeypatch):
    monkeypatch.setattr(patient_order, "_PART_BYTES", 50_000)
    [(unbilled,)] = site.source("SELECT min(hadm_id) FROM mimiciii.noteevents")
    site.source("DELETE FROM mimiciii.diagnoses_icd WHERE hadm_id = %s", unbilled)
    work = Workspace(FolderStore(tmp_path), "work")

    extraction = extract_from_database(site, work)

    parts = list(work.read_parts(extracted.NOTES_FOLDER))
    notes = pa.concat_tables(parts)
    expected = site.source(
        r"""SELECT row_id::text FROM mimiciii.noteevents WHERE text ~ '\S' AND iserror IS DISTINCT FROM '1'
            AND hadm_id IN (SELECT hadm_id FROM mimiciii.diagnoses_icd)"""
    )
    assert sorted(notes["note_id"].to_pylist()) == sorted(row_id for (row_id,) in expected)
    assert extraction.notes + sum(extraction.left_out.values()) == 200
    assert extraction.left_out["no_diagnoses"] > 0
    assert len(parts) > 2
    assert sum(len(part["patient"].unique()) for part in parts) == extraction.patients == len(notes["patient"].unique())
    assert len(notes.group_by(["patient", "split"]).aggregate([])) == extraction.patients
    assert sum(work.read_table(extracted.ADMISSIONS_FILE)["notes"].to_pylist()) == len(notes)


def test_the_fingerprint_is_the_same_from_files_and_follows_text_and_codes(site, tmp_path):
    write_folder(tmp_path / "csv", 200)
    work = Workspace(FolderStore(tmp_path), "work")
    fingerprints = [extract_from_database(site, work).fingerprint]
    assert extract_notes(CsvSource([tmp_path / "csv"]), work, "colorer", {}).fingerprint == fingerprints[0]

    for change in ("noteevents SET text = text || '.'", "diagnoses_icd SET icd9_code = '650' WHERE seq_num = 1"):
        site.source(f"UPDATE mimiciii.{change}")
        fingerprints.append(extract_from_database(site, work).fingerprint)
    assert len(set(fingerprints)) == 3


def test_a_colorer_is_registered_promoted_and_not_retrained_for_nothing(site):
    first = site.run("msc_train_colorer")

    assert first["decision"] == "promoted"
    store = S3Store(site.connections)
    manifest = json.loads(store.get(f"models/{first['version']}/manifest.json"))
    for name, checksum in manifest["sha256"].items():
        assert sha256(store.get(f"models/{first['version']}/{name}")).hexdigest() == checksum
    assert manifest["lineage"]["parameters"]["preset"] == "default"
    assert len(manifest["metrics"]) == site.value("SELECT count(*) FROM msc.model_metrics")
    assert "unchanged" in site.run("msc_train_colorer")["skipped"]

    twin = site.run("msc_train_colorer", force=True)
    assert twin["decision"] == "rejected"
    assert "not better than the current model" in twin["outcome"]
    assert current(site, "colorer") == first["version"]
    assert store.keys("work") == []


def test_a_trial_never_replaces_a_model_of_everything(site):
    whole = site.install("colorer")
    load_samples(site.source_owner_url, 600)
    trial = site.run("msc_train_colorer", patients=60, margin=0)
    assert "A trial on a subset never replaces" in trial["outcome"]
    assert current(site, "colorer") == whole


def test_evidence_spans_add_word_figures(site):
    found = site.source(
        "SELECT row_id::text, strpos(text, 'pneumonia') - 1 FROM mimiciii.noteevents WHERE text ~ 'pneumonia'"
    )
    for note_id, start in found:
        site.query("INSERT INTO msc.evidence_spans VALUES (%s, %s, %s, '486', 9)", note_id, start, start + 9)
    site.run("msc_train_colorer")
    assert site.value("SELECT value FROM msc.model_metrics WHERE name = 'word_recall' AND label IS NULL") > 0.5


def test_a_correction_waits_behind_a_pin_and_then_takes_effect(site):
    site.source(
        "UPDATE mimiciii.noteevents SET text = text || E'\\n\\nBED TALK:\\nMet with them.' WHERE row_id % 9 = 0"
    )
    first = site.run("msc_train_sections")["version"]
    site.run("msc_annotate")
    assert ("bed talk",) in site.query("SELECT header FROM msc.unknown_headers")
    site.run("msc_promote", version=first, reason="Audit week")
    site.query(
        """INSERT INTO msc.topics (topic, title) VALUES ('family_meeting', 'Family meeting');
           INSERT INTO msc.header_corrections VALUES ('Bed talk:', 'family_meeting')"""
    )

    held = site.run("msc_train_sections")
    assert (held["decision"], current(site, "sections")) == ("awaiting_approval", first)

    site.run("msc_promote", action="release", reason="Audit done")
    assert site.run("msc_train_sections", force=True)["decision"] == "promoted"
    site.run("msc_annotate")
    assert site.value("SELECT count(*) FROM msc.note_sections WHERE topic = 'family_meeting'") > 15
    assert ("bed talk",) not in site.query("SELECT header FROM msc.unknown_headers")


def test_scheduled_runs_use_the_saved_parameters_and_can_wait_for_approval(site):
    site.start("msc_train_sections", {"require_approval": True, "force": True, "save_parameters": True})
    assert site.value("SELECT parameters FROM msc.saved_parameters") == {"require_approval": True}

    step = site.start("msc_train_sections", None)
    for name in ("extract", "find_sections", "label_by_header", "train", "evaluate", "register", "promote"):
        counts = step(name)
    assert (counts["decision"], current(site, "sections")) == ("awaiting_approval", None)

    site.run("msc_promote", action="approve", version=counts["version"], reason="Read the figures")
    assert site.query("SELECT state, pinned FROM msc.model_versions") == [("current", False)]
    assert step("promote") == counts  # a cleared task decides nothing anew


def test_notes_with_no_codes_cannot_train_a_colorer(site):
    site.source("TRUNCATE mimiciii.diagnoses_icd")
    with pytest.raises(MscError, match="no diagnoses: "):
        site.run("msc_train_colorer")


@pytest.mark.parametrize(
    ("typed", "cause"), [({"patients": 0}, "patients=0"), ({"patience_": 1}, "no parameter patience_")]
)
def test_a_wrong_parameter_is_named(site, typed, cause):
    with pytest.raises(MscError, match=cause):
        site.run("msc_train_colorer", **typed)
