"""The steps around training: what is extracted, when a run is skipped, and which candidate becomes current."""

import json
from hashlib import sha256
from types import SimpleNamespace

import pyarrow as pa
import pytest

from msc_lib.errors import MscError
from msc_lib.sources import regrouping
from msc_lib.sources.database_source import open_source
from msc_lib.sources.database_tables import SourceSchemas
from msc_lib.sources.file_source import FileSource
from msc_lib.sources.loading import load_samples
from msc_lib.steps import extracted
from msc_lib.steps.pipelines import TRAIN_COLORER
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
    monkeypatch.setattr(regrouping, "_PART_BYTES", 50_000)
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
    assert extract_notes(FileSource([tmp_path / "csv"]), work, "colorer", {}).fingerprint == fingerprints[0]

    for change in ("noteevents SET text = text || '.'", "diagnoses_icd SET icd9_code = '650' WHERE seq_num = 1"):
        site.source(f"UPDATE mimiciii.{change}")
        fingerprints.append(extract_from_database(site, work).fingerprint)
    assert len(set(fingerprints)) == 3


def test_a_colorer_is_registered_promoted_and_not_retrained_for_nothing(larger_site):
    site = larger_site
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

    assert "unchanged" in site.run("msc_train_sections")["skipped"]

    site.run("msc_promote", action="release", reason="Audit done")
    assert site.query("SELECT reason FROM msc.model_versions WHERE pinned OR reason ~ 'pinned'") == []
    assert site.run("msc_train_sections")["decision"] == "promoted"
    site.run("msc_annotate")
    assert site.value("SELECT count(*) FROM msc.note_sections WHERE topic = 'family_meeting'") > 15
    assert ("bed talk",) not in site.query("SELECT header FROM msc.unknown_headers")

    site.query("DELETE FROM msc.header_corrections")
    assert site.run("msc_train_sections")["decision"] == "promoted"


def test_a_rejected_candidate_is_judged_again_with_a_lower_margin_or_a_damaged_current_model(site):
    version = site.install("colorer")
    assert site.run("msc_train_colorer", margin=1)["decision"] == "rejected"
    assert "unchanged" in site.start("msc_train_colorer", {"margin": 1})("extract")["skipped"]
    assert "skipped" not in site.start("msc_train_colorer", {"margin": 0})("extract")

    S3Store(site.connections).put(f"models/{version}/weights.safetensors", b"")
    assert "skipped" not in site.start("msc_train_colorer", {"margin": 1})("extract")


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM mimiciii.diagnoses_icd WHERE seq_num > 1",
        """UPDATE mimiciii.diagnoses_icd d SET hadm_id = coalesce(
               (SELECT min(hadm_id) FROM mimiciii.diagnoses_icd WHERE hadm_id > d.hadm_id), hadm_id)""",
        "UPDATE mimiciii.diagnoses_icd SET icd9_code = CASE seq_num % 2 WHEN 0 THEN 'I509' ELSE 'J189' END",
    ],
    ids=["first diagnoses only", "shifted ids", "ICD-10 as ICD-9"],
)
def test_damaged_billing_stops_training_until_it_is_confirmed(site, damage):
    site.start("msc_train_colorer", {})("extract")
    site.source(damage)
    step = site.start("msc_train_colorer", {"force": True})
    with pytest.raises(MscError, match="confirm_removal"):
        step("extract")

    site.run("msc_annotate", confirm_removal=True)
    assert step("extract")["notes"] > 0


def test_damaged_notes_stop_the_section_labeler_and_damaged_billing_does_not(site):
    def extract(dag_id):
        return site.start(dag_id, {})("extract")

    extract("msc_train_colorer")
    site.source("DELETE FROM mimiciii.diagnoses_icd WHERE seq_num > 1")
    assert extract("msc_train_sections")["notes"] > 0
    with pytest.raises(MscError, match="diagnosis rows are gone"):  # that run did not accept the billing
        extract("msc_train_colorer")

    site.source("UPDATE mimiciii.noteevents SET text = left(text, 40)")
    with pytest.raises(MscError, match="half of their text"):
        extract("msc_train_sections")


def test_a_damaged_current_model_is_trained_again(larger_site):
    site = larger_site
    version = site.run("msc_train_colorer")["version"]
    S3Store(site.connections).put(f"models/{version}/weights.safetensors", b"")
    assert "skipped" not in site.start("msc_train_colorer", {})("extract")


@pytest.mark.parametrize("kind", ["colorer", "sections"])
def test_no_stay_is_tested_on_that_the_other_mimic_trains_on(tmp_path, kind):
    write_folder(tmp_path / "csv", 600)
    third = FileSource([tmp_path / "csv"])

    def in_both(batches):
        for batch in batches:
            yield batch
            copy = batch.to_pydict() | {"source": ["mimic4"] * len(batch)}
            for name in {"patient_id", "encounter_id"} & copy.keys():
                copy[name] = [each and str(int(each) + 10_000_000) for each in copy[name]]
            yield pa.RecordBatch.from_pydict(copy, batch.schema)

    source = SimpleNamespace(notes=lambda: in_both(third.notes()), diagnoses=lambda: in_both(third.diagnoses()))
    work = Workspace(FolderStore(tmp_path), "work")
    extraction = extract_notes(source, work, kind, {})

    notes = pa.concat_tables(work.read_parts(extracted.NOTES_FOLDER)).to_pandas().dropna(subset="admission")
    tested, learned = (set(notes["note_id"][(notes["split"] == 2) == is_test]) for is_test in (True, False))
    assert tested
    assert not tested & learned
    assert extraction.notes + sum(extraction.left_out.values()) == 1200


def test_a_plain_run_waits_for_approval_if_that_was_saved(larger_site):
    site = larger_site
    site.query("""INSERT INTO msc.saved_parameters VALUES ('msc_train_colorer', '{"require_approval": true}')""")
    before = current(site, "colorer")

    step = site.start("msc_train_colorer", {})
    for each in TRAIN_COLORER.steps:
        counts = step(each.name)
    assert (counts["decision"], current(site, "colorer")) == ("awaiting_approval", before)

    site.run("msc_promote", action="approve", version=counts["version"], reason="Read the figures")
    assert site.query("SELECT version FROM msc.model_versions WHERE pinned") == []
    assert current(site, "colorer") == counts["version"]
    assert step("promote") == counts  # a cleared task decides nothing anew


def test_with_no_codes_the_colorers_training_skips_itself(site):
    site.source("TRUNCATE mimiciii.diagnoses_icd")
    assert "no ICD-coded diagnoses" in site.run("msc_train_colorer")["skipped"]


@pytest.mark.parametrize(
    ("typed", "cause"), [({"patients": 0}, "patients=0"), ({"patience_": 1}, "no parameter patience_")]
)
def test_a_wrong_parameter_is_named(site, typed, cause):
    with pytest.raises(MscError, match=cause):
        site.run("msc_train_colorer", **typed)
