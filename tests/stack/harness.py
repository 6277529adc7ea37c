"""What tests do with the shared stack beyond what users do: wait on runs, clear tasks, break and reset things."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any
from unittest.mock import patch

import psutil
import psycopg2

from msc_lib.results.runs import WORK_FOLDER
from msc_lib.stack import databases
from msc_lib.stack.access import RESULTS, RESULTS_OWNER, SOURCE
from msc_lib.stack.airflow_client import FINISHED, AirflowClient, DagRun
from msc_lib.stack.stack import Stack
from msc_lib.store.registry import MODELS_FOLDER
from msc_lib.store.s3_store import S3Store


def until(condition: Callable[[], Any], seconds: float = 240) -> Any:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.25)
    return result


def execute(url: str, statement: str, *values: object) -> list[tuple]:
    with closing(psycopg2.connect(url)) as connection, connection, connection.cursor() as cursor:
        cursor.execute(statement, values or None)
        return [] if cursor.description is None else cursor.fetchall()


class WatchedRun(DagRun):
    def wait(self) -> str:
        """Returns "success" or "failed"."""
        until(lambda: self.state() in FINISHED)
        return self.state()

    def succeed(self) -> "WatchedRun":
        assert self.wait() == "success", self.errors()
        return self

    def errors(self) -> dict[str, str]:
        return {task["task_id"]: self.error(task) for task in self.tasks() if task["state"] == "failed"}

    def named(self, task_id: str) -> list[dict]:
        """One task instance, or one for each shard of a mapped task."""
        return sorted((task for task in self.tasks() if task["task_id"] == task_id), key=lambda task: task["map_index"])

    def states(self) -> dict[str, str | None]:
        """The state of each task; for a mapped task, that of one of its shards."""
        return {task["task_id"]: task["state"] for task in self.tasks()}

    def process(self, task_id: str) -> psutil.Process:
        """Waits until the task runs, and returns the process that runs it."""
        running = until(lambda: [task for task in self.named(task_id) if task["state"] == "running" and task["pid"]])
        return psutil.Process(running[0]["pid"])

    def text(self, task_id: str) -> str:
        """The log of every attempt and shard of a task."""
        attempts = [(task, attempt + 1) for task in self.named(task_id) for attempt in range(task["try_number"])]
        return "\n".join(str(event) for task, attempt in attempts for event in self.log(task, attempt))

    def xcom(self, task_id: str, key: str = "return_value", map_index: int = -1) -> object:
        return self.client.get(f"{self.path}/taskInstances/{task_id}/xcomEntries/{key}", map_index=map_index)["value"]

    def clear(self, *task_ids: str, downstream: bool = True) -> None:
        body = {"dag_run_id": self.run_id, "task_ids": task_ids, "include_downstream": downstream}
        dag = f"/api/v2/dags/{self.dag_id}"
        self.client.send("POST", f"{dag}/clearTaskInstances", json=body | {"dry_run": False, "only_failed": False})
        if self.client.dag(self.dag_id)["scheduling_state"] != "active":
            self.client.send("PATCH", dag, json={"scheduling_state": "draining"})


class Harness:
    def __init__(self, servers: Stack) -> None:
        self.servers, self.home = servers, servers.home
        self.postgres, self.minio, self.airflow = servers.services
        self._has_own_settings = False

    @property
    def access(self):
        return self.home.access()

    @property
    def connections(self):
        return self.access.connections()

    def up(self) -> None:
        self.servers.up()
        self.client = AirflowClient(self.access)

    def kill(self) -> None:
        for service in self.servers.services:
            service.kill()

    def restart_airflow(self, **environment: str) -> None:
        """The next test gets an Airflow without these variables."""
        self._has_own_settings = True
        self.airflow.stop()
        usual = self.airflow._environment
        with patch.object(self.airflow, "_environment", lambda: usual() | environment):
            self.up()

    def close(self) -> None:
        if self._has_own_settings:
            self.airflow.stop()

    def reset(self) -> None:
        """Ends every run, and leaves an empty source, an empty bucket and freshly migrated results."""
        for run in self.runs():
            if run.state() not in FINISHED:
                self.client.send("PATCH", f"/api/v2{run.path}", json={"state": "failed"})
        self.pause("msc_annotate", paused=False)
        for database in (SOURCE, RESULTS):
            databases.drop_database(self.access, database)
        for folder in (MODELS_FOLDER, WORK_FOLDER):
            S3Store(self.connections).remove(folder)
        self.servers.create_storage()
        self.servers.prepare_results()

    def trigger(self, dag_id: str, **params: object) -> WatchedRun:
        return WatchedRun(self.client, dag_id, self.client.trigger(dag_id, params).run_id)

    def runs(self, dag_id: str = "~") -> list[WatchedRun]:
        """Oldest first, with those that an asset or a schedule started."""
        rows = self.client.get_all(f"/dags/{dag_id}/dagRuns", "dag_runs", order_by="id")
        return [WatchedRun(self.client, row["dag_id"], row["dag_run_id"]) for row in rows]

    def pause(self, dag_id: str, paused: bool = True) -> None:
        self.client.send("PATCH", f"/api/v2/dags/{dag_id}", json={"is_paused": paused})

    def query(self, statement: str, *values: object) -> list[tuple]:
        """Runs a statement on the results database."""
        return execute(self.access.database_url(RESULTS_OWNER, RESULTS), statement, *values)

    def msc(self, *arguments: str | Path, **environment: str) -> subprocess.CompletedProcess[str]:
        return msc(*arguments, MSC_HOME=str(self.home.path), **environment)


def msc(*arguments: str | Path, **environment: str) -> subprocess.CompletedProcess[str]:
    command = [Path(sys.executable).with_name("msc"), *arguments]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
