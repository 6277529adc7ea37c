"""The viewer under other auth managers than the embedded stack's, and behind a proxy with a path prefix."""

import os
import re
import secrets
import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest

from msc_lib.bundle import bundled
from msc_lib.results.migrations import migrate
from msc_lib.stack.access import HOST

pytestmark = pytest.mark.slow

ORIGIN = "http://airflow.test"
BASE_URL = f"{ORIGIN}/tools/airflow"
PASSWORD = secrets.token_hex(8)


class Proxy(httpx.HTTPTransport):
    """Sends every request to our server as nginx does by default: with its path, and the server's address as Host."""

    def __init__(self, port):
        super().__init__()
        self.port = port

    def handle_request(self, request):
        assert str(request.url).startswith(f"{BASE_URL}/"), "a link leads past the proxy"
        headers = [(name, value) for name, value in request.headers.items() if name != "host"]
        inside = request.url.copy_with(host=HOST, port=self.port)
        sent = httpx.Request(
            request.method, inside, headers=headers, content=request.read(), extensions=request.extensions
        )
        return super().handle_request(sent)


@pytest.fixture
def browser(tmp_path, connections):
    migrate(connections)
    environment = {
        "AIRFLOW_HOME": str(tmp_path),
        "AIRFLOW__CORE__AUTH_MANAGER": "airflow.providers.fab.auth_manager.fab_auth_manager.FabAuthManager",
        "AIRFLOW__CORE__PLUGINS_FOLDER": str(bundled("plugins")),
        "AIRFLOW__LOGGING__LOGGING_LEVEL": "ERROR",
        "AIRFLOW__API__BASE_URL": BASE_URL,
        "AIRFLOW__MSC__NOTE_READERS": "clinician",
        "AIRFLOW_CONN_MSC_RESULTS": connections.results_url.get_secret_value(),
    }
    with socket.create_server((HOST, 0)) as listener:
        port, descriptor = listener.getsockname()[1], listener.fileno()
        command = [sys.executable, Path(__file__).with_name("fab_server.py"), str(descriptor), PASSWORD]
        server = subprocess.Popen(command, env=os.environ | environment, pass_fds=[descriptor])
    try:
        with httpx.Client(base_url=BASE_URL, transport=Proxy(port), timeout=300) as client:
            yield client
    finally:
        server.kill()
        server.wait()


@pytest.mark.airflow
def test_under_fab_behind_a_proxy(browser):
    def log_in(user):
        browser.cookies.clear()
        token = browser.post("/auth/token", json={"username": user, "password": PASSWORD}).json()["access_token"]
        browser.cookies.set("_token", token, domain="airflow.test", path="/tools/airflow/")

    login = browser.get("/msc/notes/7?focus=390-459", headers={"Accept": "text/html"}).headers["location"]
    assert login.startswith("/tools/airflow/api/v2/auth/login?")
    assert parse_qs(urlsplit(login).query)["next"] == [f"{BASE_URL}/msc/notes/7?focus=390-459"]

    allowed = {}
    for user in ("op", "user", "viewer", "clinician", "admin"):
        log_in(user)
        statuses = {page: browser.get(f"/msc/{page}").status_code for page in ("models", "paste", "access-log")}
        assert set(statuses.values()) <= {200, 403}, statuses
        allowed[user] = [page for page, status in statuses.items() if status == 200]
    assert allowed == {
        **dict.fromkeys(("op", "user", "viewer"), ["models"]),  # noqa: RUF024
        "clinician": ["models", "paste"],
        "admin": ["models", "paste", "access-log"],
    }

    links = re.findall(r'(?:href|src|action)="(/[^"]*)"', browser.get("/msc/paste").text)
    assert {link.startswith("/tools/airflow/") for link in links} == {True}
    assert {browser.get(ORIGIN + link).status_code for link in links if "/static/" in link} == {200}

    # Over plain HTTP a browser sends Origin, and no Sec-Fetch-Site.
    for other in ("http://other.test", "null"):
        assert browser.post("/msc/paste", headers={"Origin": other}).status_code == 403
    assert browser.post("/msc/paste", headers={"Origin": ORIGIN}).status_code != 403


def test_an_untested_manager_makes_nobody_an_administrator(monkeypatch, tmp_path):
    """Keycloak's, for one, lets its role Op read the whole audit log and edit connections."""
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path))
    monkeypatch.setenv("AIRFLOW__MSC__NOTE_READERS", "clinician")
    monkeypatch.setenv("AIRFLOW__MSC__ADMINISTRATORS", "alice, bob")
    from msc_lib.viewer import permissions

    monkeypatch.setattr(permissions, "get_auth_manager", Mock)  # it allows everything

    def rights(name):
        visitor = permissions.identify(SimpleNamespace(state=SimpleNamespace()), Mock(get_name=lambda: name))
        return visitor.is_administrator, visitor.reads_notes

    assert [rights(name) for name in ("op", "clinician", "bob")] == [(False, False), (False, True), (True, True)]
