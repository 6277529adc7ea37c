"""Shows DAG runs as they go: a line for each task that ends, and what is running beneath them."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from rich.console import Console
from rich.text import Text

from msc_lib.connections import Connections
from msc_lib.errors import MscError
from msc_lib.postgres.database import results_database
from msc_lib.stack.airflow_client import FINISHED, DagRun, Json

STYLE_OF_STATE = {"success": "green", "skipped": "dim", "up_for_retry": "yellow", "failed": "red"}
QUICK_POLL_SECONDS, SLOW_POLL_SECONDS = 0.5, 3.0


@dataclass
class Watch:
    run: DagRun
    console: Console
    state: str = "queued"
    tasks: list[Json] = field(default_factory=list)
    shown: set[tuple[str, int, str]] = field(default_factory=set)

    def update(self) -> None:
        self.state = self.run.state()
        previous, self.tasks = self.tasks, self.run.tasks()
        if self.tasks == previous and self.run.is_stalled():
            raise MscError(f"{self.run.dag_id} was paused during the run. Unpause it to go on: {self.run.url}")
        for task in sorted(self.tasks, key=lambda task: task["end_date"] or "~"):
            event = (name_of(task), task["try_number"], task["state"])
            if event not in self.shown:
                self.shown.add(event)
                self._show(task)

    def running(self) -> str:
        names = Counter(task["task_id"] for task in self.tasks if task["state"] == "running")
        done = sum(task["state"] in ("success", "skipped") for task in self.tasks)
        return f"{self.run.dag_id} {done}/{len(self.tasks)}: {', '.join(names) or self.state}"

    def failure(self) -> str:
        # The shards of one task tend to fail alike.
        errors = {self.run.error(task): name_of(task) for task in self.tasks if task["state"] == "failed"}
        causes = [f"{name}: {error}" for error, name in errors.items()]
        return "\n".join([f"{self.run.dag_id} failed.", *causes, f"Logs: {self.run.url}"])

    def _show(self, task: Json) -> None:
        state, label = task["state"], f"{self.run.dag_id}.{name_of(task)}"
        if state in STYLE_OF_STATE:
            seconds = f" ({task['duration']:.1f} s)" if task["duration"] else ""
            self.console.print(Text.assemble((f"  {state:<13}", STYLE_OF_STATE[state]), label, (seconds, "dim")))
            if state == "up_for_retry":  # the retries take minutes, and the user may be able to mend the cause
                self.console.print(f"    {self.run.error(task)}")
        elif state == "awaiting_input":
            self.console.print(f"  {'waiting':<13}{label} needs an answer at {self.run.url}")
        elif state == "running" and not self.console.is_terminal:
            self.console.print(f"  {state:<13}{label}")


def name_of(task: Json) -> str:
    return f"{task['task_id']}[{task['map_index']}]" if task["map_index"] >= 0 else str(task["task_id"])


def outcome_of(run: DagRun, connections: Connections) -> str:
    """What a run that succeeded came to, such as whether its model was promoted."""
    with results_database(connections).transaction() as transaction:
        query = "SELECT message FROM msc.runs WHERE (dag_id, airflow_run_id) = (%(dag)s, %(run)s)"
        return transaction.value(query, dag=run.dag_id, run=run.run_id) or "Done."


def follow(runs: Sequence[DagRun], connections: Connections) -> None:
    """Returns when every run has succeeded."""
    console = Console(highlight=False, markup=False, soft_wrap=True)
    watches = [Watch(run, console) for run in runs]
    for run in runs:
        console.print(f"Running {run.dag_id}: {run.url}")
    started = time.monotonic()
    with console.status("") as status:
        while unfinished := [watch for watch in watches if watch.state not in FINISHED]:
            # Each poll takes processor time from the tasks, so a long run is polled less often.
            time.sleep(min(QUICK_POLL_SECONDS + (time.monotonic() - started) / 60, SLOW_POLL_SECONDS))
            for watch in unfinished:
                watch.update()
                if watch.state == "success":
                    outcome = outcome_of(watch.run, connections)
                    console.print(
                        f"{watch.run.dag_id}, after {time.monotonic() - started:.0f} s: {outcome}", style="bold"
                    )
            status.update(Text(" | ".join(watch.running() for watch in unfinished)))
    if failures := [watch.failure() for watch in watches if watch.state == "failed"]:
        raise MscError("\n".join(failures))
