"""Each fault strikes a real run in Airflow, which must end with the rows of an undisturbed one."""

from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from urllib.parse import quote

import psycopg2
import pytest

from msc_lib.sources.loading import load_samples
from msc_lib.stack.access import AIRFLOW
from msc_lib.store import registry
from msc_lib.store.s3_store import S3Store
from tests.stack.harness import execute, until

pytestmark = pytest.mark.airflow

GATE = 4242
MARKER = "zebra" + "markeritis"


@pytest.fixture
def expected(site):
    """What an undisturbed run publishes after a change of model. That change is made, and not yet annotated."""
    load_samples(site.source_owner_url, 200)
    site.install("sections")
    new = site.install("colorer", seed=1)
    rows = site.undisturbed()
    site.install("colorer")
    site.run("msc_annotate", kept_publications=0)
    site.run("msc_promote", action="approve", version=new, reason="A test.")
    assert site.published() != rows
    return rows


@contextmanager
def held_before_commit(site, step):
    """Stops a step when it has written everything and committed nothing. Yields a wait for that moment."""
    site.query(
        f"""CREATE FUNCTION public.hold() RETURNS trigger LANGUAGE plpgsql
                AS 'BEGIN PERFORM pg_advisory_xact_lock_shared({GATE}); RETURN NEW; END';
            CREATE TRIGGER hold BEFORE INSERT ON msc_data.finished_steps
                FOR EACH ROW WHEN (NEW.step = '{step}') EXECUTE FUNCTION public.hold()"""
    )
    with suppress(psycopg2.OperationalError), closing(psycopg2.connect(site.results_url)) as gate:
        gate.cursor().execute(f"SELECT pg_advisory_lock({GATE})")
        yield lambda: until(lambda: site.query(f"SELECT 1 FROM pg_locks WHERE objid = {GATE} AND NOT granted"))


def attempts(run, task_id):
    return [task["try_number"] for task in run.named(task_id)]


def test_a_task_killed_while_writing(stack, site, expected):
    before = site.published()
    with held_before_commit(site, "annotate/1") as reached:
        run = stack.trigger("msc_annotate", shard_notes=100)
        reached()
        until(lambda: run.named("annotate")[0]["state"] == "success")
        process = run.process("annotate")
        process.kill()
        until(lambda: not process.is_running())
        assert site.published() == before
    run.succeed()
    assert attempts(run, "annotate") == [1, 2]
    assert site.published() == expected

    run.clear("plan")
    until(lambda: attempts(run, "publish") == [2])
    run.succeed()
    assert "An earlier attempt finished annotate/1" in run.text("annotate")
    assert site.published() == expected


def test_minio_stopped_and_then_postgresql_restarted(stack, site, expected):
    with held_before_commit(site, "plan") as reached:
        run = stack.trigger("msc_annotate")
        reached()
        stack.minio.stop()
    until(lambda: run.states()["annotate"] == "up_for_retry")
    site.query("DROP FUNCTION public.hold CASCADE")
    with held_before_commit(site, "publish") as reached:
        stack.minio.start()
        reached()
        stack.postgres.stop()
        stack.postgres.start()
    stack.up()
    run.succeed()
    assert "Cannot reach the store" in run.text("annotate")
    assert attempts(run, "publish")[0] > 1
    assert site.published() == expected


def test_the_whole_stack_killed(stack, site, expected):
    with held_before_commit(site, "annotate/0") as reached:
        run = stack.trigger("msc_annotate")
        reached()
        stack.kill()
    stack.up()
    replace(run, client=stack.client).succeed()
    assert site.published() == expected


def test_a_rollback_during_a_run(stack, site, expected):
    before = site.published()
    [(shown,)] = site.query("SELECT DISTINCT colorer_version FROM msc.notes")
    earlier = len(stack.runs("msc_annotate"))
    with held_before_commit(site, "annotate/0") as reached:
        overtaken = stack.trigger("msc_annotate")
        reached()
        stack.trigger("msc_promote", version=shown, reason="A test.").succeed()
    assert site.query("SELECT decided_by FROM msc.model_decisions WHERE decision = 'pinned'") == [("admin",)]
    assert overtaken.succeed().states()["publish"] == "skipped"
    until(lambda: stack.runs("msc_annotate")[earlier + 1 :])[0].succeed()  # started by the asset
    assert site.published() == before


def test_a_task_killed_in_training_resumes_from_its_checkpoint(stack, site, mails):
    load_samples(site.source_owner_url, 600)
    params = {"require_approval": True, "force": True, "max_epochs": 12, "patience": 12}
    undisturbed = site.run("msc_train_colorer", **params)["version"]
    store = S3Store(site.connections)

    run = stack.trigger("msc_train_colorer", **params)
    process = run.process("train")
    until(lambda: any("checkpoint" in key for key in store.keys("work")))
    process.kill()
    run.succeed()

    assert attempts(run, "train") == [2]
    assert "Resuming" in run.text("train")
    [(resumed,)] = site.query("SELECT version FROM msc.model_versions WHERE version <> %s AND notes > 0", undisturbed)
    weights = [store.get(f"{registry.MODELS_FOLDER}/{name}/weights.safetensors") for name in (undisturbed, resumed)]
    assert weights[0] == weights[1]
    # The attempt that was killed told nobody.
    [(subject, body)] = [mail for mail in mails if quote(run.run_id) in mail[1]]
    assert subject == f"msc: {resumed} awaits approval"
    assert "approve it in msc_promote" in body


def test_note_text_reaches_no_log_xcom_error_or_message(stack, site, mails):
    load_samples(site.source_owner_url, 200)
    plant = f"UPDATE mimiciii.noteevents SET text = '{MARKER.upper()}: {MARKER} pneumonia.\n' || text"
    site.source(plant)
    trainings = [stack.trigger(f"msc_train_{kind}", require_approval=True) for kind in ("colorer", "sections")]
    for run in trainings:
        version = run.succeed().xcom("register")["version"]
        site.run("msc_promote", action="approve", version=version, reason="A test.")
    stack.trigger("msc_annotate").succeed()
    assert site.value("SELECT bool_and(strpos(text, %s) > 0) FROM msc.colored_notes", MARKER)

    # PostgreSQL quotes the whole row when a check fails.
    site.query("ALTER TABLE msc_data.note_texts ADD CHECK (false) NOT VALID")
    site.source(plant)
    refused = stack.trigger("msc_annotate")
    assert refused.wait() == "failed"
    assert "violates check constraint" in refused.errors()["publish"]

    logs = [path for path in stack.home.path.rglob("*.log") if "minio/" not in str(path)]
    assert {"postgres.log", "attempt=1.log"} <= {path.name for path in logs}
    assert [path for path in logs if MARKER.encode() in path.read_bytes().lower()] == []
    metadata = stack.access.database_url("postgres", AIRFLOW)
    tables = execute(metadata, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    assert any("xcom" in table for (table,) in tables)
    store = S3Store(site.connections)
    until(lambda: any("msc_annotate failed" in subject for subject, _ in mails))
    told = [
        mails,
        *(execute(metadata, f'SELECT t::text FROM "{table}" t') for (table,) in tables),
        *(
            site.query(f"SELECT * FROM msc.{view}")
            for view in ("runs", "model_metrics", "model_versions", "skipped_notes")
        ),
        [store.get(key) for key in store.keys(registry.MODELS_FOLDER) if key.endswith("manifest.json")],
    ]
    assert MARKER not in str(told).lower()
