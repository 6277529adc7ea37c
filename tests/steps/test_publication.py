"""Switching models, rolling back, and runs that meet each other or a slow reader."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg2
import pytest

from msc_lib import code_version
from msc_lib.errors import MscError
from msc_lib.store.s3_store import S3Store

pytestmark = pytest.mark.services


def shown_colorer(site):
    [(version,)] = site.query("SELECT DISTINCT colorer_version FROM msc.notes")
    return version


def prepared(site, **typed):
    """A run that has done all but publish."""
    step = site.start("msc_annotate", typed)
    for shard in range(step("plan")["shards"]):
        step("annotate", shard)
    step("keywords")
    return step


def test_a_new_model_shows_all_at_once_and_through_a_users_view(annotated):
    annotated.query("CREATE VIEW public.mine AS SELECT DISTINCT colorer_version FROM msc.notes")
    before = annotated.published()
    new = annotated.install("colorer", seed=1)

    step = prepared(annotated)
    assert annotated.published() == before
    step("publish")

    assert annotated.query("SELECT * FROM public.mine") == [(new,)]
    assert annotated.published()["note_segments"] != before["note_segments"]


def test_a_rollback_is_immediate_recorded_and_pinned(annotated):
    old, before = shown_colorer(annotated), annotated.published()
    annotated.install("colorer", seed=1)
    annotated.run("msc_annotate")

    annotated.run("msc_promote", version=old, reason="Too much color")

    assert annotated.published() == before
    row = annotated.query("SELECT state, pinned, reason FROM msc.model_versions WHERE version = %s", old)
    assert row == [("current", True, "Too much color")]
    assert annotated.run("msc_annotate")["written"] == 0


def test_a_stale_run_cannot_overwrite_a_rollback(annotated):
    old, before = shown_colorer(annotated), annotated.published()
    annotated.install("colorer", seed=1)
    step = prepared(annotated)

    annotated.run("msc_promote", version=old, reason="Changed our minds")

    assert "overtaken" in step("publish")["skipped"]
    assert annotated.published() == before


def test_an_earlier_reading_of_the_source_cannot_overwrite_a_later_one(annotated):
    change = "UPDATE mimiciii.noteevents SET text = %s WHERE row_id = (SELECT min(row_id) FROM mimiciii.noteevents)"
    annotated.source(change, "Asthma.")
    earlier = prepared(annotated)
    annotated.source(change, "Sepsis.")
    annotated.run("msc_annotate")

    assert "skipped" in earlier("publish")
    assert annotated.published() == annotated.undisturbed()


@pytest.mark.parametrize("force", [False, True])
def test_two_runs_at_once_end_as_one_would(annotated, force):
    annotated.source("UPDATE mimiciii.noteevents SET text = text || ' Sepsis.' WHERE row_id % 3 = 0")
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda _: annotated.run("msc_annotate", force=force, shard_notes=40), range(2)))
    assert annotated.published() == annotated.undisturbed()


def test_two_attempts_at_one_shard_write_it_once(annotated):
    before = annotated.published()
    step = annotated.start("msc_annotate", {"force": True})
    step("plan")
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda _: step("annotate", 0), range(2)))
    step("keywords")
    step("publish")
    assert annotated.published() == before


def test_a_slow_reader_blocks_nobody_and_keeps_its_rows(annotated):
    def stored():
        return annotated.value("SELECT count(*) FROM pg_tables WHERE tablename ~ '^segment_spans_'")

    with closing(psycopg2.connect(annotated.results_url)) as reader, reader.cursor() as cursor:
        reader.set_session(isolation_level="REPEATABLE READ")
        cursor.execute("SELECT * FROM msc.note_segments ORDER BY 1, 4")
        seen = cursor.fetchall()
        for seed in (1, 0):
            new = annotated.install("colorer", seed)
            annotated.run("msc_annotate")
            assert shown_colorer(annotated) == new
        cursor.execute("SELECT * FROM msc.note_segments ORDER BY 1, 4")
        assert cursor.fetchall() == seen
        assert stored() == 3

    annotated.run("msc_annotate")
    assert stored() == 2  # the published one, and the one before it
    store = S3Store(annotated.connections)
    assert store.keys("work") == []
    assert len({key.split("/")[1] for key in store.keys("models")}) == 4


def test_a_damaged_model_is_refused(annotated):
    version = shown_colorer(annotated)
    store, key = S3Store(annotated.connections), f"models/{version}/weights.safetensors"
    store.put(key, store.get(key)[:-1] + b"?")
    for dag_id, typed in (("msc_annotate", {"force": True}), ("msc_promote", {"version": version, "reason": "x"})):
        with pytest.raises(MscError, match="does not match its checksum"):
            annotated.run(dag_id, **typed)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ({"version": "x'; DROP TABLE y", "reason": "x"}, "no model version.*colorer-"),
        ({"version": "x"}, "reason is empty"),
        ({"action": "release", "reason": "x"}, "no pin to release"),
    ],
)
def test_a_wrong_promotion_says_what_is_wrong(annotated, typed, cause):
    with pytest.raises(MscError, match=cause):
        annotated.run("msc_promote", **typed)


def test_a_reader_keeps_its_publication_in_views_that_it_has_not_opened_yet(annotated):
    notes = annotated.value("SELECT count(*) FROM msc.notes")
    with closing(psycopg2.connect(annotated.results_url)) as reader, reader.cursor() as cursor:
        reader.set_session(isolation_level="REPEATABLE READ")
        cursor.execute("SELECT FROM msc.chapter_share_by_category")
        annotated.run("msc_annotate", force=True)
        cursor.execute("SELECT count(*) FROM msc.notes")
        assert cursor.fetchone() == (notes,)

    annotated.run("msc_annotate")
    assert annotated.value("SELECT count(*) FROM msc_data.generations") == 1


@pytest.fixture
def upgrade(monkeypatch):
    def upgrade_package(package):
        installed = code_version.version
        monkeypatch.setattr(code_version, "version", lambda name: "99" if name == package else installed(name))
        code_version.results_version.cache_clear()

    yield upgrade_package
    code_version.results_version.cache_clear()


def test_an_upgrade_annotates_again_and_no_rollback_returns_to_the_older_code(annotated, upgrade):
    old = shown_colorer(annotated)
    new = annotated.install("colorer", seed=1)
    notes = annotated.run("msc_annotate")["written"]
    unfinished = prepared(annotated, force=True)
    upgrade("simple-icd-10-cm")

    assert "skipped" in unfinished("publish")
    assert "No results" in annotated.run("msc_promote", version=old, reason="Back")["outcome"]
    assert shown_colorer(annotated) == new
    annotated.run("msc_promote", version=new, reason="Forth")
    assert annotated.run("msc_annotate")["written"] == notes
    assert annotated.run("msc_annotate")["written"] == 0
    assert annotated.value("SELECT count(*) FROM msc_data.generations") == 1
