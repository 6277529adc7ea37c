"""`msc run`, and what a run survives, on toy DAGs."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from msc_lib.stack.service import is_alive
from tests.stack.harness import Harness, until

pytestmark = [pytest.mark.airflow, pytest.mark.slow]

TOY_DAGS = Path(__file__).parents[1] / "stack" / "dags"


@pytest.fixture(scope="module")
def toy(servers):
    harness = Harness(servers)
    harness.restart_airflow(AIRFLOW__CORE__DAGS_FOLDER=str(TOY_DAGS), MSC_TOY="reached")
    yield harness
    harness.close()


def test_a_paused_dag_runs_once_with_typed_parameters_and_its_schedule_stays_off(toy):
    result = toy.msc("run", "toy", "-p", "count=3", "-p", "names=a b,c")
    assert result.returncode == 0, result.stderr
    assert all(f"success      toy.{name}" in result.stdout for name in ("plan", "shard[0]", "shard[2]"))
    assert toy.runs("toy")[-1].xcom("shard", map_index=2) == {"index": 2, "names": ["a b", "c"], "setting": "reached"}
    assert toy.client.dag("toy")["scheduling_state"] != "active"
    assert all(run.run_id.startswith("manual") for run in toy.runs("toy"))


def test_a_failed_run_prints_its_error_once_and_why_a_task_was_retried(toy):
    result = toy.msc("run", "toy", "-p", "fail=true")
    assert result.returncode == 1
    assert result.stderr.count("the [toy] broke") == 1
    assert "terminated by signal" in result.stdout.partition("up_for_retry toy.plan")[2]
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["toys"], "The DAGs are: toy"), (["toy", "-p", "cuont=1"], "count, "), (["toy", "-p", "count=0"], "minimum")],
)
def test_a_mistake_starts_no_run(toy, arguments, message):
    runs = len(toy.runs("toy"))
    result = toy.msc("run", *arguments)
    assert (result.returncode, len(toy.runs("toy"))) == (1, runs)
    assert message in result.stderr


def test_pausing_in_mid_run_ends_the_command(toy, tmp_path):
    runs = len(toy.runs("toy"))
    with ThreadPoolExecutor() as pool:
        command = pool.submit(toy.msc, "run", "toy", "-p", f"gate={tmp_path / 'open'}")
        (run,) = until(lambda: toy.runs("toy")[runs:])
        toy.pause("toy")
        assert "was paused during the run" in command.result().stderr
    toy.client.send("PATCH", f"/api/v2{run.path}", json={"state": "failed"})
    (tmp_path / "open").touch()


def test_a_cleared_task_runs_again(toy):
    run = toy.trigger("toy", count=1).succeed()
    run.clear("shard")
    assert [task["try_number"] for task in run.succeed().named("shard")] == [2]
    assert "Done" in run.text("shard")


def test_a_run_survives_a_restart_of_postgresql(toy, tmp_path):
    run = toy.trigger("toy", gate=str(tmp_path / "open"))
    run.process("plan")
    log = toy.home.log("airflow")
    before = log.stat().st_size
    toy.postgres.stop()
    (tmp_path / "open").touch()
    until(lambda: b"Exception when executing SchedulerJob" in log.read_bytes()[before:])
    toy.postgres.start()
    run.succeed()


def test_tasks_die_with_the_stack_and_start_again_with_it(toy, tmp_path):
    run = toy.trigger("toy", gate=str(tmp_path / "open"))
    task = run.process("plan")
    ports = toy.access.ports
    for service in toy.servers.services:
        service.processes.leader().kill()
    until(lambda: not is_alive(task), seconds=10)
    (tmp_path / "open").touch()
    toy.restart_airflow(AIRFLOW__CORE__DAGS_FOLDER=str(TOY_DAGS))
    assert run.succeed().named("plan")[0]["try_number"] == 2
    assert toy.access.ports == ports
