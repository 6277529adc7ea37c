"""Starts and configures the embedded Airflow from outside. This module imports none of Airflow."""

import json
import os
import sys
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from msc_lib.bundle import PACKAGE, bundled
from msc_lib.errors import MscError
from msc_lib.stack.access import (
    AIRFLOW,
    AIRFLOW_OWNER,
    BUCKET,
    HOST,
    RESULTS,
    RESULTS_OWNER,
    ROLE_OF_USER,
    SOURCE,
    SOURCE_READER,
    STORE_USER,
    Access,
)
from msc_lib.stack.service import Service

if TYPE_CHECKING:
    from msc_lib.stack.airflow_client import AirflowClient

MOST_SLOTS = 16


class Airflow(Service):
    name = "airflow"

    def spawn(self) -> None:
        if not find_spec("airflow"):
            raise ModuleNotFoundError(name="airflow")
        # -P keeps the working folder, which holds Airflow's logs, out of the import path.
        command = [sys.executable, "-P", "-m", "msc_lib.stack.airflow_server"]
        self.processes.spawn(command, self._environment(), cwd=self.home.folder("airflow"))

    def answers(self) -> bool:
        # The API that tasks call builds itself on its first request, which would hold up the first task for seconds.
        if self.fetch("/execution/health") is None or (answer := self.fetch("/api/v2/monitor/health")) is None:
            return False
        health = json.loads(answer)
        return all(health[part]["status"] == "healthy" for part in ("metadatabase", "scheduler", "dag_processor"))

    def missed_changes(self) -> list[str]:
        """What only a restart would apply: the caller's `MSC_*` variables, and an upgrade of this package."""
        if not (leader := self.processes.leader()):
            return []
        differing = dict(os.environ.items() - leader.environ().items())
        changes = sorted(name for name in differing if name.startswith("MSC_") and name != "MSC_HOME")
        if any(path.stat().st_mtime > leader.create_time() + 1 for path in PACKAGE.rglob("*.py")):
            changes.append("the new release of msc")
        return changes

    def _environment(self) -> dict[str, str]:
        access = self.home.access()
        passwords = {user: access.secrets[user] for user in ROLE_OF_USER}
        cores = os.cpu_count() or 1
        options = {
            "core__dags_folder": bundled("dags"),
            "core__plugins_folder": bundled("plugins"),
            "core__parallelism": os.environ.get("MSC_PARALLELISM") or min(cores + 1, MOST_SLOTS),
            "core__fernet_key": access.secrets["fernet_key"],
            "core__simple_auth_manager_users": ",".join(f"{user}:{role}" for user, role in ROLE_OF_USER.items()),
            # Airflow logs any password that it has to generate itself.
            "core__simple_auth_manager_passwords_file": self.home.write("airflow/users.json", json.dumps(passwords)),
            "database__sql_alchemy_conn": access.database_url(AIRFLOW_OWNER, AIRFLOW).replace(":", "+psycopg2:", 1),
            "dag_processor__dag_bundle_storage_path": self.home.folder("airflow/bundles"),
            "api__port": self.port,
            "api__base_url": access.airflow_url,
            "api__secret_key": access.secrets["secret_key"],
            "api_auth__jwt_secret": access.secrets["jwt_secret"],
        }
        inherited = {name: value for name, value in os.environ.items() if not name.lstrip("_").startswith("AIRFLOW")}
        no_proxy = ",".join(filter(None, [HOST, os.environ.get("no_proxy") or os.environ.get("NO_PROXY")]))
        return {
            # Tasks share the cores. Threads that spin while they wait then slow training tenfold.
            "OMP_WAIT_POLICY": "PASSIVE",
            **inherited,
            **{f"AIRFLOW__{name.upper()}": str(value) for name, value in options.items()},
            "AIRFLOW_HOME": str(self.home.folder("airflow")),
            "AIRFLOW_CONFIG": str(bundled("airflow.cfg")),
            "MSC_HOME": str(self.home.path),
            "MSC_EMBEDDED_SOURCE_URL": access.source_owner_url(),
            "NO_PROXY": no_proxy,
            "no_proxy": no_proxy,
            "PYTHONUNBUFFERED": "1",
        }


def embedded_connections(access: Access) -> dict[str, dict[str, Any]]:
    def database(role: str, name: str) -> dict[str, Any]:
        address = {"conn_type": "postgres", "host": HOST, "port": access.ports["postgres"], "schema": name}
        return address | {"login": role, "password": access.secrets[role]}

    return {
        "msc_source": database(SOURCE_READER, SOURCE),
        "msc_results": database(RESULTS_OWNER, RESULTS),
        "msc_store": {
            "conn_type": "http",
            "host": f"http://{HOST}",
            "port": access.ports["minio"],
            "login": STORE_USER,
            "password": access.secrets[STORE_USER],
            "extra": json.dumps({"bucket": BUCKET}),
        },
    }


def require_embedded(client: "AirflowClient", access: Access) -> None:
    """The demo must neither train on a user's notes nor publish to a user's database."""
    for conn_id, embedded in embedded_connections(access).items():
        saved = client.get(f"/connections/{conn_id}")
        if any(saved[part] != embedded.get(part) for part in ("host", "port", "schema")):
            raise MscError(
                f"The connection {conn_id} points outside the embedded stack, and sample notes are never mixed with "
                "your own. Set MSC_HOME to another folder for the demo, and leave MSC_SOURCE_URL unset."
            )
