"""What a released format stored must open, whole, in this code. Never edit a folder here; freeze.py adds one.

A folder holds a dump of the result schemas, the store's models, and what both held when they were made. All of it
comes from synthetic notes.
"""

import gzip
import json
import subprocess
from pathlib import Path

import pytest

from msc_lib.annotator import Annotator
from msc_lib.postgres.database import results_database
from msc_lib.render.jsonl import render_lines
from msc_lib.results.migrations import migrate
from msc_lib.results.publication import published_generation
from msc_lib.results.summaries import summarize_all
from msc_lib.sources.loading import load_samples
from msc_lib.stack.programs import program
from msc_lib.store import registry
from msc_lib.store.object_store import FolderStore
from msc_lib.store.s3_store import S3Store
from tests.pipeline import Site

pytestmark = pytest.mark.services
only_format_1 = pytest.mark.parametrize("release", [Path(__file__).with_name("format-1")], ids=["format-1"])


@pytest.fixture(params=sorted(Path(__file__).parent.glob("format-*")), ids=lambda path: path.name)
def release(request):
    return request.param


@pytest.fixture
def expected(release):
    return json.loads(gzip.decompress((release / "expected.json.gz").read_bytes()))


@pytest.fixture
def site(release, connections, source_owner_url, servers):
    """The released database, not yet migrated, and its store."""
    site = Site(connections, source_owner_url)
    restore = [program(servers.home, "pg_restore"), "--no-owner", "--no-acl", "--dbname", site.results_url]
    subprocess.run([*restore, release / "results.dump"], check=True)
    released, store = FolderStore(release), S3Store(connections)
    for key in released.keys("models"):
        store.put(key, released.get(key))
    return site


def rows_of(site, view):
    # A later release may also add pairs to note_nlp.term_modifiers, as revision 0009 did with OMOP's own.
    row = "regexp_replace(to_jsonb(t)::text, ';negation=[^\"]*;uncertain=[a-z]+', '')::jsonb"
    return [row for (row,) in site.query(f"SET timezone = UTC; SELECT {row} FROM msc.{view} t")]


def test_a_released_database_reads_as_before(site, expected):
    views = [name for (name,) in site.query("SELECT viewname FROM pg_views WHERE schemaname = 'msc'")]
    before = {view: rows_of(site, view) for view in views} | expected["views"]
    stored = "SELECT relname, relfilenode FROM pg_class WHERE relkind = 'r' AND relname ~ '^note_texts_'"
    files = site.query(stored)
    for view in before:
        site.query(f"CREATE VIEW public.my_{view} AS TABLE msc.{view}; GRANT SELECT ON msc.{view} TO source_reader")

    migrate(site.connections)

    for view, rows in before.items():
        columns = rows[0] if rows else ()  # a later release may add columns, and built-in models
        kept = [{name: row[name] for name in columns} for row in rows_of(site, view) if not is_built_in(row)]
        assert sorted(kept, key=str) == sorted((row for row in rows if not is_built_in(row)), key=str), view
        assert site.value(f"SELECT count(*) FROM public.my_{view}") >= len(rows), view
        assert site.value("SELECT has_table_privilege('source_reader', %s, 'SELECT')", f"msc.{view}"), view
    ids = "SELECT DISTINCT (source, patient_id, encounter_id) IS NOT DISTINCT FROM "
    assert site.query(f"{ids} ('mimic' || mimic, subject_id::text, hadm_id::text) FROM msc.notes") == [(True,)]
    assert sorted(site.query(stored)) == sorted(files), "the texts were rewritten"


@pytest.mark.parametrize("release", [Path(__file__).with_name("format-2")], ids=["format-2"])
def test_an_upgrade_counts_the_problems_of_stored_results(site):
    migrate(site.connections)
    counted = site.query("SELECT patient_id, icd_category, present_mentions FROM msc.patient_problems ORDER BY 1, 2")
    assert counted != []
    assert counted == site.query(
        """SELECT patient_id, icd_category, count(*) FROM msc.note_segments
           WHERE code IS NOT NULL AND assertion = 'present' GROUP BY 1, 2 ORDER BY 1, 2"""
    )
    assert site.query("SELECT DISTINCT billed FROM msc.admission_problems") == [(None,)]  # only chapters were stored


@only_format_1
def test_segments_with_no_assertion_get_theirs_from_negated(site):
    migrate(site.connections)
    assert site.query("SELECT DISTINCT negated, assertion, kind, code FROM msc.note_segments ORDER BY 1") == [
        (False, "present", "problem", None),
        (True, "absent", "problem", None),
    ]
    # msc_forget sums them up again.
    terms = site.query("SELECT * FROM msc_data.term_counts ORDER BY term, chapter")
    with results_database(site.connections).transaction() as transaction:
        summarize_all(transaction, "term_counts", published_generation(transaction))
    assert site.query("SELECT * FROM msc_data.term_counts ORDER BY term, chapter") == terms != []


def is_built_in(row):
    return str(row.get("version")).endswith("-builtin")


@only_format_1
def test_the_first_run_after_an_upgrade_replaces_the_released_results(site):
    site.query(
        """INSERT INTO msc_data.generations (generation, run_key, source_read_at) OVERRIDING SYSTEM VALUE
           SELECT 900, min(run_key), now() FROM msc_data.runs WHERE dag_id <> 'msc_annotate'"""
    )
    for table in ("notes", "note_texts", "note_segments", "note_sections", "note_chapters"):  # of an unfinished run
        site.query(f"CREATE TABLE msc_data.{table}_900 (LIKE msc_data.{table})")
    migrate(site.connections)
    load_samples(site.source_owner_url, 50)

    counts = site.run("msc_annotate", confirm_removal=True)

    assert (counts["written"], counts["unchanged"]) == (site.value("SELECT count(*) FROM msc.notes"), 0)
    assert site.value("SELECT count(*) FROM pg_tables WHERE tablename ~ '^segment_spans_'") == 1
    assert site.value("SELECT bool_and(assertion IS NOT NULL) FROM msc_data.note_segments")


def annotation_by(version, note, connections):
    with results_database(connections).transaction() as transaction:
        stored = registry.find_version(transaction, version)
    annotations = Annotator.from_models({stored.kind: stored.load(S3Store(connections))}).annotate([note], [""])
    [record] = map(json.loads, render_lines(["note"], annotations))
    return record | {"probabilities": annotations.coloring.probabilities[0].tolist() if annotations.coloring else []}


def test_released_models_still_annotate(site, expected, connections):
    migrate(connections)
    for version, line in expected["annotations"].items():
        record = annotation_by(version, expected["note"], connections)
        assert without_scores(record["sections"]) == without_scores(line["sections"]), version
        # Later stages may cut a segment finer or find more, but what a model colored keeps its chapter.
        lost = [old for old in line["segments"] if not any(covers(new, old) for new in record["segments"])]
        assert lost == [], version
        assert record["probabilities"] == pytest.approx(line.get("probabilities", []), abs=0.05), version


def covers(new, old):
    return new["chapter"] == old["chapter"] and new["start"] < old["end"] and old["start"] < new["end"]


def without_scores(spans):
    """Their last digit depends on the processor."""
    return [{name: value for name, value in span.items() if name != "score"} for span in spans]


def test_a_patient_can_be_forgotten_from_released_results_and_their_models_are_named(site):
    migrate(site.connections)
    load_samples(site.source_owner_url, 1, mimic=4)
    source, patient = site.query("SELECT source, patient_id FROM msc.notes WHERE source = 'mimic3' LIMIT 1")[0]
    others = site.value("SELECT count(*) FROM msc.notes WHERE (source, patient_id) <> (%s, %s)", source, patient)

    outcome = site.run("msc_forget", patient_id=patient, source=source, reason="A test.")["outcome"]

    assert site.value("SELECT count(*) FROM msc.colored_notes") == others
    assert site.value("SELECT sum(notes) FROM msc_data.note_counts") == others
    assert site.value("SELECT count(*) FROM msc.keywords") > 0
    trained = site.query("SELECT version FROM msc.model_versions WHERE preset <> 'builtin'")
    assert {version in outcome.partition("no list of patients")[2] for (version,) in trained} == {True}
