"""An embedded stack of its own, whose DAG runs are timed task by task."""

import os
import re
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.corpus import write_dense_corpus
from msc_lib.postgres.database import results_database
from msc_lib.stack.access import SOURCE
from msc_lib.stack.airflow_client import FINISHED, AirflowClient, DagRun
from msc_lib.stack.databases import administer
from msc_lib.stack.home import Home
from msc_lib.stack.stack import Stack
from msc_lib.steps.local import run_pipeline


@dataclass(frozen=True)
class Timing:
    seconds: float
    step_seconds: dict[str, float]
    peak_bytes: int  # of the largest task

    def by_step(self) -> str:
        return ", ".join(f"{step} {seconds:.1f}" for step, seconds in self.step_seconds.items())


class TimedStack:
    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.servers = Stack(Home(scratch / "home"))

    def msc(self, *arguments: str | Path) -> float:
        """Returns the seconds that the command took."""
        command = [Path(sys.executable).with_name("msc"), *arguments]
        start = time.perf_counter()
        environment = os.environ | {"MSC_HOME": str(self.servers.home.path)}
        subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - start

    def load(self, notes: int, first_id: int = 1) -> float:
        with TemporaryDirectory(dir=self.scratch) as folder:
            write_dense_corpus(Path(folder, "csv"), notes, first_id)
            return self.msc("load", Path(folder, "csv"))

    def settle(self) -> None:
        """Finishes what the server still owes for earlier work, so that it weighs on no timing."""
        with administer(self.servers.home.access(), SOURCE) as cursor:
            cursor.execute("VACUUM ANALYZE")
            cursor.execute("CHECKPOINT")
        os.sync()

    def value(self, query: str) -> object:
        with results_database(self.servers.home.access().connections()).transaction() as transaction:
            return transaction.value(query)

    def client(self) -> AirflowClient:
        return AirflowClient(self.servers.home.access())

    def run(self, dag_id: str, **params: object) -> Timing:
        return watch(self.client().trigger(dag_id, params))

    def train(self, kind: str, **params: object) -> Timing:
        """The model waits for approval, so that no annotation starts beside the next timing."""
        return self.run(f"msc_train_{kind}", require_approval=True, **params)

    def approve_models(self) -> None:
        for version in self.value("SELECT array_agg(version) FROM msc.model_versions WHERE preset <> 'builtin'"):
            connections = self.servers.home.access().connections()
            run_pipeline(connections, "msc_promote", action="approve", version=version, reason="A benchmark.")


def watch(run: DagRun) -> Timing:
    """The time is Airflow's own, from the trigger to the end of the run."""
    peak = 0
    while run.state() not in FINISHED:
        for task in run.tasks():
            if task["state"] == "running" and task["pid"]:
                peak = max(peak, peak_bytes(task["pid"]))
        time.sleep(2)  # as often as Airflow's UI asks
    if run.state() != "success":
        sys.exit(f"{run.dag_id} failed: {[run.error(task) for task in run.tasks() if task['state'] == 'failed']}")
    record, times = run.client.get(run.path), defaultdict(list)
    seconds = (datetime.fromisoformat(record["end_date"]) - datetime.fromisoformat(record["run_after"])).total_seconds()
    for task in sorted(run.tasks(), key=lambda task: task["start_date"]):
        times[task["task_id"]] += map(datetime.fromisoformat, (task["start_date"], task["end_date"]))
    return Timing(seconds, {step: (max(each) - min(each)).total_seconds() for step, each in times.items()}, peak)


def peak_bytes(pid: int) -> int:
    """The most that the process has held so far, which the kernel remembers between our looks."""
    with suppress(OSError):
        if found := re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text()):
            return int(found[1]) * 1024
    return 0


@contextmanager
def timed_stack() -> Iterator[TimedStack]:
    with TemporaryDirectory(prefix="msc-benchmark-") as scratch:
        stack = TimedStack(Path(scratch))
        try:
            stack.servers.up()
            yield stack
        finally:
            stack.servers.down()
