"""msc_forget, and the deletion of a version, against the real database and store."""

import csv
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from minio.versioningconfig import VersioningConfig

from msc_lib.errors import MscError, UnavailableError
from msc_lib.postgres.database import results_database
from msc_lib.results import forgetting, runs
from msc_lib.results.generations import PARTITIONED
from msc_lib.results.migrations import migrate
from msc_lib.results.summaries import SUMMARIES
from msc_lib.sources.loading import load_files, load_samples
from msc_lib.store.s3_store import S3Store
from msc_lib.synthetic.folder import write_folder
from tests.forgetting import MARKER, PLANTED, objects_holding, tables_holding
from tests.pipeline import Site
from tests.stack.harness import until

pytestmark = pytest.mark.services

PATIENT, ENCOUNTER, NOTE = "P-0042", "E-0042", "N-0042"


def forget(site, patient_id, **more):
    return site.run("msc_forget", patient_id=patient_id, reason="Consent withdrawn", **more)


def busiest(site):
    return site.value("SELECT patient_id FROM msc.notes GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT 1")


def write_export(folder):
    """Synthetic notes in a site's own layout. One patient has every fifth encounter: enough to look like damage."""
    write_folder(folder / "mimic", 200)
    old = {name: next((folder / "mimic").glob(f"{name}*")) for name in ("NOTEEVENTS", "DIAGNOSES_ICD")}
    notes, diagnoses = (list(csv.DictReader(path.open(newline=""))) for path in old.values())
    theirs = set(sorted({row["HADM_ID"] for row in notes} - {""})[::5])

    def encounter(row):
        return f"{ENCOUNTER}-{row['HADM_ID']}" if row["HADM_ID"] in theirs else row["HADM_ID"]

    (folder / "export").mkdir()
    with (folder / "export/notes.csv").open("w", newline="") as file:
        csv.writer(file).writerow(["note_id", "patient_id", "encounter_id", "category", "text"])
        csv.writer(file).writerows(
            [f"{NOTE}-{row['ROW_ID']}", PATIENT, encounter(row), row["CATEGORY"], PLANTED + row["TEXT"]]
            if row["HADM_ID"] in theirs
            else [row["ROW_ID"], row["SUBJECT_ID"], encounter(row), row["CATEGORY"], row["TEXT"]]
            for row in notes
        )
    with (folder / "export/diagnoses.csv").open("w", newline="") as file:
        csv.writer(file).writerow(["encounter_id", "code", "code_system"])
        csv.writer(file).writerows([encounter(row), row["ICD9_CODE"], "ICD9CM"] for row in diagnoses)
    return folder / "export"


def test_a_marker_leaves_every_table_and_object_and_nothing_brings_it_back(
    connections, source_owner_url, servers, storage_names, tmp_path, monkeypatch
):
    site, store, export = Site(connections, source_owner_url), S3Store(connections), write_export(tmp_path)
    source_url, results_url = (servers.home.access().database_url("postgres", name) for name in storage_names[:2])
    migrate(connections)
    store.client.set_bucket_versioning(store.bucket, VersioningConfig("Enabled"))
    load_files(source_owner_url, [export])
    site.query(
        f"""INSERT INTO msc.term_corrections (wording, code)
                VALUES ('chronic {MARKER}', 'J18.9'), ('pneumonia', 'J18.9');
            INSERT INTO msc.header_corrections VALUES ('{MARKER} talk', 'allergies')"""
    )
    site.run("msc_annotate")
    site.run("msc_promote", action="approve", version=(old := site.run("msc_train_sections")["version"]), reason="Test")
    site.run("msc_annotate")  # so one generation is published, and one is kept
    site.query("INSERT INTO msc.evidence_spans SELECT note_id, 0, 5, '486', 9 FROM msc.notes")
    annotation, training = site.start("msc_annotate", {"force": True}), site.start("msc_train_colorer", {})
    annotation("plan"), annotation("annotate", 0), annotation("keywords"), training("extract")
    store.client._create_multipart_upload(store.bucket, "work/killed/notes/0000.parquet", {})
    site.query("ANALYZE"), site.source("ANALYZE")

    before = {re.sub(r"_\d+$", "", table) for table in tables_holding(results_url, MARKER)[MARKER]}
    assert before >= {
        *(f"msc_data.{name}" for name in ("note_texts", "segment_labels", "note_sections", "term_counts")),
        *("msc_data.header_counts", "msc_data.generations", "msc.term_corrections", "msc.header_corrections"),
        "pg_statistic",
    }
    assert tables_holding(source_url, MARKER)[MARKER]
    assert {key.split("/")[0] for key in objects_holding(connections)} == {"work", "models"}

    step = site.start("msc_forget", {"patient_id": PATIENT, "reason": "Consent withdrawn"})
    assert step("remove_results")["runs_stopped"] == 2
    step("remove_loaded")
    with monkeypatch.context() as patched:
        patched.setattr(S3Store, "remove", lambda *_: (_ for _ in ()).throw(UnavailableError("The store is down.")))
        with pytest.raises(UnavailableError):
            step("remove_files")
    assert site.query("SELECT is_complete FROM msc.forgotten_patients") == [(False,)]
    step("remove_results"), step("remove_loaded")  # as after clearing every task
    assert f"Trained on them: {old}. {old} is current: run msc_train_sections" in step("remove_files")["outcome"]

    def assert_gone():
        results, source = (tables_holding(url, MARKER, NOTE, ENCOUNTER, PATIENT) for url in (results_url, source_url))
        assert results[MARKER] | source[MARKER] | results[NOTE] | source[NOTE] == set()
        assert results[ENCOUNTER] == {"msc_data.forgotten_patients"}
        # The request itself, which autovacuum may sample too.
        assert results[PATIENT] - {"pg_statistic"} == {"msc_data.forgotten_patients", "msc_data.runs"}
        assert source[ENCOUNTER] == source[PATIENT] == {"msc_load.forgotten"}
        assert all(key.startswith(f"models/{old}/") for key in objects_holding(connections))

    assert_gone()
    assert store.client._list_multipart_uploads(store.bucket).uploads == []
    assert site.query("SELECT wording FROM msc.term_corrections") == [("pneumonia",)]
    assert site.value("SELECT count(*) FROM msc.evidence_spans") == site.value("SELECT count(*) FROM msc.notes") > 100
    assert site.query("SELECT patient_id, reason, models, is_complete FROM msc.forgotten_patients") == [
        (PATIENT, "Consent withdrawn", old, True)
    ]
    assert PATIENT not in str(site.query("SELECT * FROM msc.runs"))

    assert annotation("publish") == training("preprocess") == {"skipped": runs.STOPPED}
    load_files(source_owner_url, [export])
    assert "kept results are published" in site.run("msc_promote", version="sections-builtin", reason="Test")["outcome"]
    assert_gone()
    rolled_back = site.published()
    assert rolled_back == site.undisturbed()  # the summaries are exact, and the source does not look damaged
    with pytest.raises(MscError, match="cannot be approved or pinned"):
        site.run("msc_promote", version=old, reason="Test")
    site.run("msc_promote", action="delete", version=old, reason="Test")
    assert_gone()
    assert objects_holding(connections) == set()


def test_a_sites_own_database_is_left_alone_and_only_a_known_id_is_forgotten(site):
    load_samples(site.source_owner_url, 200, mimic=4)
    site = replace(site, connections=site.connections.model_copy(update={"embedded_source_url": None}))
    site.run("msc_annotate")
    patient = site.value("SELECT min(patient_id) FROM msc.notes WHERE source = 'mimic3' AND encounter_id IS NOT NULL")
    site.source("UPDATE mimiciv_note.radiology SET subject_id = %s", int(patient))
    site.run("msc_annotate", confirm_removal=True)
    rows, published = site.source("SELECT count(*) FROM mimiciii.noteevents"), site.published()

    for wrong, cause in [
        ({"patient_id": f"0{patient}"}, "Nobody was forgotten. Check the id"),
        ({"patient_id": patient}, "one person in mimic3 and another in mimic4"),
        ({"patient_id": patient, "source": "mimic5"}, "The sources are: mimic3, mimic4"),
        ({"patient_id": " "}, "patient_id is empty"),
    ]:
        with pytest.raises(MscError, match=cause):
            forget(site, **wrong)
    assert (site.published(), site.query("SELECT * FROM msc.forgotten_patients")) == (published, [])

    # As just after an upgrade: the published results were made by other code.
    site.query("UPDATE msc_data.generations SET results_version = 'earlier'")
    assert "No stored model was trained on them" in forget(site, patient, source="mimic3")["outcome"]
    assert "Notes found: 0" in forget(site, "777777", source="mimic3", even_if_absent=True)["outcome"]
    assert site.source("SELECT count(*) FROM mimiciii.noteevents") == rows
    after = site.published()
    assert after == site.undisturbed()
    site.source(
        f"""INSERT INTO mimiciii.noteevents (row_id, subject_id, hadm_id, text)
            VALUES (999001, {patient}, 999001, 'Pneumonia.'), (999002, 777777, NULL, 'Pneumonia.');
            INSERT INTO mimiciii.diagnoses_icd (hadm_id, icd9_code) VALUES (999001, '486')"""
    )
    assert after == site.undisturbed()
    assert site.query("SELECT DISTINCT source FROM msc.notes WHERE patient_id = %s", patient) == [("mimic4",)]
    assert site.query("SELECT * FROM msc_data.billing WHERE encounter_id = '999001'") == []
    assert "Trained on them" not in forget(site, patient, source="mimic3")["outcome"]  # to ask twice is no error


def test_a_split_note_stays_out_whole_though_only_its_first_row_has_ids(connections, source_owner_url):
    site = Site(connections.model_copy(update={"embedded_source_url": None}), source_owner_url)
    rows = [("a", "P'1%", "E1", 1, "Has "), ("a", None, None, 2, "gout."), ("b", "P2", "E2", 1, "Has asthma.")]
    site.source("CREATE TABLE notes (note_id text, patient_id text, encounter_id text, line int, text text)")
    site.source("INSERT INTO notes VALUES %s, %s, %s", *rows)
    migrate(connections)
    site.run("msc_annotate")

    assert "Notes found: 1," in forget(site, "P'1%")["outcome"]
    site.run("msc_annotate")
    assert site.query("SELECT note_id FROM msc.notes UNION ALL SELECT note_id FROM msc.skipped_notes") == [("b",)]


def test_a_correction_goes_though_it_lacks_the_accents_or_numbers_of_their_note(connections, source_owner_url):
    site = Site(connections.model_copy(update={"embedded_source_url": None}), source_owner_url)
    rows = [("a", "P1", "MÜLLER, BED 4 TALK:\nSeen with José. Has Meniere disease."), ("b", "P2", "Ménière disease.")]
    site.source("CREATE TABLE notes (note_id text, patient_id text, text text)")
    site.source("INSERT INTO notes VALUES %s, %s", *rows)
    migrate(connections)
    site.run("msc_annotate")
    site.query(
        """INSERT INTO msc.header_corrections VALUES ('muller bed talk', 'allergies');  -- as the viewer stores it
           INSERT INTO msc.term_corrections (wording) VALUES ('jose'), ('müller'), ('meniere disease')"""
    )

    forget(site, "P1")

    kept = site.query("SELECT wording FROM msc.term_corrections UNION SELECT header FROM msc.header_corrections")
    assert kept == [("meniere disease",)]


def test_the_next_training_replaces_a_model_that_holds_the_patient_unless_it_is_pinned(site):
    unlisted = site.install("sections")
    trial = site.run("msc_train_sections", patients=8)["version"]
    first = site.run("msc_train_sections")["version"]
    site.run("msc_promote", version=first, reason="Audit week")
    site.run("msc_annotate")
    site.source("INSERT INTO mimiciii.noteevents (row_id, subject_id, text) VALUES (999001, 777777, 'Pneumonia.')")

    outcome = forget(site, "777777")["outcome"]  # who came after every training
    assert f"no list of patients: {unlisted}. Delete each" in outcome
    assert "Trained on them" not in outcome
    assert "unchanged" in site.run("msc_train_sections")["skipped"]

    outcome = forget(site, busiest(site))["outcome"]
    assert re.search(f"Trained on them: ({trial}, )?{first}\\.", outcome)
    assert f"{first} is current: release its pin and run msc_train_sections" in outcome
    assert site.run("msc_train_sections", margin=1)["decision"] == "awaiting_approval"
    assert site.run("msc_train_sections", margin=1)["decision"] == "awaiting_approval"  # not skipped
    site.run("msc_promote", action="release", reason="Audit done")

    def delete(version):
        return site.run("msc_promote", action="delete", version=version, reason="It holds a forgotten patient")

    with pytest.raises(MscError, match="it is current"):
        delete(first)
    assert site.run("msc_train_sections", margin=1)["decision"] == "promoted"
    for version, cause in {first: "made the published results", "sections-builtin": "built in"}.items():
        with pytest.raises(MscError, match=cause):
            delete(version)
    site.run("msc_annotate")
    assert delete(first) == delete(first)
    assert S3Store(site.connections).keys(f"models/{first}") == []
    assert site.value("SELECT state FROM msc.model_versions WHERE version = %s", first) == "deleted"
    with pytest.raises(MscError, match="has been deleted"):
        site.run("msc_promote", version=first, reason="Test")


def test_it_waits_for_the_steps_in_progress_and_removes_what_they_leave(site):
    site.run("msc_annotate")
    database, store, patient = results_database(site.connections), S3Store(site.connections), busiest(site)
    site.start("msc_train_sections", {})("extract")
    key = site.value("SELECT run_key FROM msc.runs WHERE state = 'running'")
    store.remove("work")  # as any other run does when it ends, once this one is stopped

    def published_while_it_waits():
        until(lambda: site.query("SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"), 60)
        return site.value("SELECT count(*) FROM msc.notes WHERE patient_id = %s", patient)

    with ThreadPoolExecutor(1) as pool:
        with runs.step_in_progress(database, key, uses_data=False):
            with runs.step_in_progress(database, key, uses_data=True):
                forgetting_run = pool.submit(forget, site, patient)
                assert published_while_it_waits() > 0
            until(lambda: site.query("SELECT 1 FROM msc_data.finished_steps WHERE step = 'remove_loaded'"), 60)
            assert published_while_it_waits() == 0  # a long training holds up only the work files
            store.put(f"work/{key}/checkpoint", b"Written after the request")
        forgetting_run.result()
    assert store.keys("work") == []


def test_every_table_with_an_id_is_cleared_or_is_kept_on_purpose(site):
    """If this fails for a new table, name its column note_id, patient_id or encounter_id, or teach forgetting.py."""
    with_ids = site.query(
        """SELECT DISTINCT table_name FROM information_schema.columns JOIN information_schema.tables
               USING (table_schema, table_name)
           WHERE table_schema IN ('msc', 'msc_data') AND table_type = 'BASE TABLE'
             AND column_name ~ '(note|patient|subject|person|encounter|admission|hadm|visit|row)_(id|key)'"""
    )
    with results_database(site.connections).transaction() as transaction:
        cleared = {name for _, name in forgetting.other_tables(transaction)}
    summed = {table for tables in SUMMARIES.values() for table in tables}
    # A version's list of patients goes when the version is deleted.
    covered = {*cleared, *summed, *PARTITIONED, *forgetting.KEPT_TABLES, "model_versions"}
    assert {name for (name,) in with_ids} - covered == set()
    assert cleared >= {"billing", "due_notes", "evidence_spans", "outdated_notes", "skipped_notes"}
