"""The stack as a user meets it: private, undisturbed by its surroundings, and the same after a restart."""

import json
import socket
import stat

import psycopg2
import pytest

from msc_lib.errors import MscError
from msc_lib.stack.access import AIRFLOW, AIRFLOW_OWNER, HOST, RESULTS_OWNER, ROLE_OF_USER
from msc_lib.stack.airflow_client import AirflowClient
from msc_lib.stack.service import is_alive
from tests.stack.harness import execute

pytestmark = [pytest.mark.airflow, pytest.mark.slow]


def test_status_gives_addresses_that_work(stack):
    result = stack.msc("status", "--json")
    report = json.loads(result.stdout)
    assert (result.returncode, report["healthy"]) == (0, True)
    assert execute(report["results_url"], "SELECT count(*) FROM msc.chapters") == [(17,)]
    assert stack.client.http.get(report["viewer_url"]).is_success
    assert stack.client.http.get(report["airflow_url"]).is_success


def test_only_three_ports_are_open_and_all_on_loopback(stack):
    processes = [process for service in stack.servers.services for process in service.processes.all()[:4]]
    sockets = [each for process in processes for each in process.net_connections()]
    listening = [each.laddr for each in sockets if each.status == "LISTEN"]
    assert {address.port for address in listening} == set(stack.access.ports.values())
    assert {address.ip for address in listening} <= {HOST, "::1"}
    assert {each.raddr.ip for each in sockets if each.raddr} <= {HOST}


def test_secrets_are_in_private_files_and_in_no_log_or_command_line(stack):
    home = stack.home.path
    for name in ("access.json", "airflow/users.json"):
        assert stat.S_IMODE((home / name).stat().st_mode) == 0o600
    public = [path.read_text(errors="replace") for path in home.rglob("*.log")]
    public += [" ".join(service.processes.leader().cmdline()) for service in stack.servers.services]
    public += [
        stack.msc("status").stdout,
        str(execute(stack.access.database_url(AIRFLOW_OWNER, AIRFLOW), "TABLE connection")),
    ]
    assert [name for name, secret in stack.access.secrets.items() if any(secret in text for text in public)] == []


def test_only_the_administrator_reads_connections(stack):
    clients = {user: AirflowClient(stack.access, user) for user in ROLE_OF_USER}
    readers = [user for user, client in clients.items() if client.http.get("/api/v2/connections/msc_source").is_success]
    assert readers == ["admin"]


def test_the_results_login_cannot_open_the_other_databases(stack):
    for database in ("source", "airflow"):
        with pytest.raises(psycopg2.OperationalError, match="permission denied"):
            psycopg2.connect(stack.access.database_url(RESULTS_OWNER, database))


def test_down_and_up_with_ports_taken_foreign_settings_and_a_connection_of_the_users(stack):
    path = "/api/v2/connections/msc_source"
    own = {"connection_id": "msc_source", "conn_type": "postgres", "host": HOST}
    before, runs = stack.access, len(stack.runs())
    stack.client.send("PATCH", path, json=own | {"port": before.ports["postgres"], "password": "the user's own"})
    processes = [process for service in stack.servers.services for process in service.processes.all()]
    assert stack.msc("down").returncode == 0
    assert not any(map(is_alive, processes))
    assert stack.msc("status").returncode == 1
    assert "msc up" in stack.msc("run", "msc_annotate").stderr

    foreign = {
        "AIRFLOW_HOME": str(stack.home.path / "elsewhere"),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "True",
        "PGSSLMODE": "require",
        "PGOPTIONS": "-c default_transaction_read_only=on",
    }
    with socket.create_server((HOST, before.ports["postgres"])), socket.create_server((HOST, before.ports["airflow"])):
        result = stack.msc("up", **foreign)
    assert result.returncode == 0, result.stderr
    stack.up()
    try:
        after = stack.access
        assert [name for name, port in after.ports.items() if port == before.ports[name]] == ["minio"]
        assert stack.client.get("/connections/msc_results")["port"] == after.ports["postgres"]
        assert stack.client.get("/connections/msc_source")["port"] == before.ports["postgres"]
        assert all(dag["dag_id"].startswith("msc_") for dag in stack.client.get_all("/dags", "dags"))
        assert len(stack.runs()) == runs
    finally:
        embedded = {"port": stack.access.ports["postgres"], "password": before.secrets["source_reader"]}
        stack.client.send("PATCH", path, json=own | embedded)


def test_up_says_which_settings_a_running_airflow_lacks(stack):
    leader = stack.airflow.processes.leader()
    result = stack.msc("up", MSC_PARALLELISM="7")
    assert (result.returncode, stack.airflow.processes.leader()) == (0, leader)
    assert "To apply MSC_PARALLELISM" in result.stderr


def test_a_part_of_airflow_that_cannot_start_fails_the_start(stack):
    with pytest.raises(MscError, match=r"(?s)stopped while starting.*missing"):
        stack.restart_airflow(AIRFLOW__CORE__AUTH_MANAGER="missing.Manager")
