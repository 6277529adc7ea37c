"""Airflow's REST API, as far as starting a run and watching it."""

import time
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

import httpx

from msc_lib.errors import MscError, UnavailableError
from msc_lib.stack.access import Access

PATIENCE_SECONDS = 60  # long enough for PostgreSQL or the API server to restart
FINISHED = ("success", "failed")

Json = dict[str, Any]


class AirflowClient:
    def __init__(self, access: Access, user: str = "admin") -> None:
        # No proxy, and no time spent loading certificates for plain HTTP.
        self.http = httpx.Client(base_url=access.airflow_url, timeout=PATIENCE_SECONDS, trust_env=False, verify=False)
        login = self.send("POST", "/auth/token", json={"username": user, "password": access.secrets[user]})
        self.http.headers["Authorization"] = f"Bearer {login['access_token']}"

    def send(self, method: str, path: str, **options: Any) -> Json:
        try:
            response = self.http.request(method, path, **options)
        except httpx.TransportError:
            raise UnavailableError(f"Airflow does not answer at {self.http.base_url}. Run `msc up`.") from None
        if response.is_server_error:
            raise UnavailableError(f"Airflow failed on {method} {path}. See `msc status` and Airflow's log.")
        if response.is_error:
            reason = str(response.json()["detail"]).partition("\n")[0]
            raise MscError(f"Airflow refused the request: {reason}")
        return dict(response.json()) if response.content else {}

    def get(self, path: str, **query: Any) -> Json:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                return self.send("GET", f"/api/v2{path}", params=query)
            except UnavailableError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(1)

    def get_all(self, path: str, key: str, **query: Any) -> list[Json]:
        rows: list[Json] = []
        while True:
            page = self.get(path, **query, offset=len(rows), limit=100)
            rows += page[key]
            if not page[key] or len(rows) >= page["total_entries"]:
                return rows

    def dag(self, dag_id: str) -> Json:
        known = [dag["dag_id"] for dag in self.get_all("/dags", "dags")]
        if dag_id not in known:
            lines = [f"There is no DAG {dag_id!r}. The DAGs are: {', '.join(known) or 'none'}."]
            for error in self.get_all("/importErrors", "import_errors"):
                lines.append(f"{error['filename']} fails to import: {error['stack_trace'].strip().splitlines()[-1]}")
            raise MscError("\n".join(lines))
        return self.get(f"/dags/{dag_id}/details")

    def unfinished_runs(self, dag_id: str) -> list["DagRun"]:
        rows = self.get_all(f"/dags/{dag_id}/dagRuns", "dag_runs", state=["queued", "running"], order_by="id")
        return [DagRun(self, dag_id, row["dag_run_id"]) for row in rows]

    def trigger(self, dag_id: str, params: Json | None = None) -> "DagRun":
        # Draining runs a paused DAG this once and leaves its schedule off, where unpausing would turn it on.
        drain = self.dag(dag_id)["scheduling_state"] != "active"
        body = {"logical_date": None, "conf": params or {}, "drain_dag": drain}
        return DagRun(self, dag_id, self.send("POST", f"/api/v2/dags/{dag_id}/dagRuns", json=body)["dag_run_id"])


@dataclass(frozen=True)
class DagRun:
    client: AirflowClient
    dag_id: str
    run_id: str

    @property
    def path(self) -> str:
        return f"/dags/{self.dag_id}/dagRuns/{quote(self.run_id)}"

    @property
    def url(self) -> str:
        return str(self.client.http.base_url.join(f"/dags/{self.dag_id}/runs/{quote(self.run_id)}"))

    def state(self) -> str:
        return str(self.client.get(self.path)["state"])

    def is_stalled(self) -> bool:
        """Someone paused the DAG during the run. The order matters: a drained DAG pauses once its run has ended."""
        return self.client.get(f"/dags/{self.dag_id}")["is_paused"] and self.state() not in FINISHED

    def tasks(self) -> list[Json]:
        return self.client.get_all(f"{self.path}/taskInstances", "task_instances", order_by="id")

    def log(self, task: Json, attempt: int) -> list[Json]:
        path = f"{self.path}/taskInstances/{task['task_id']}/logs/{attempt}"
        return list(self.client.get(path, map_index=task["map_index"], full_content="true")["content"])

    def error(self, task: Json) -> str:
        """The exception that ended a task's last attempt, or the end of its log when it was killed."""
        # A task that waits for a retry already has the number of its next attempt.
        events = self.log(task, task["try_number"] - (task["state"] == "up_for_retry"))
        if details := [event["error_detail"][0] for event in events if event.get("error_detail")]:
            return f"{details[-1]['exc_type']}: {details[-1]['exc_value']}".removeprefix("AirflowFailException: ")
        return str(events[-1]["event"])
