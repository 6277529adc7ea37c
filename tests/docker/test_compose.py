"""What can be checked of the compose file without a container engine."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from msc_lib.stack.home import Home
from msc_lib.stack.programs import PACKAGES, program
from tests.docs.pages import ROOT, commands, shell

pytestmark = pytest.mark.slow

SOURCE_URL = "postgresql://reader:pa$word@db.example.org/notes"


@pytest.fixture
def folder(tmp_path) -> Path:
    copy = shutil.copytree(ROOT / "docker", tmp_path / "docker", ignore=shutil.ignore_patterns(".env"))
    [block] = commands("docs/kubernetes.md", "Docker Compose")
    shell(block.partition("docker compose -f docker/compose.yaml up")[0].replace("PASSWORD", "pa$word"), tmp_path)
    return copy


def config(folder: Path) -> subprocess.CompletedProcess[str]:
    compose = program(Home(folder), "docker-compose", ("docker-compose",))
    return subprocess.run([compose, "config", "--format=json"], cwd=folder, env={}, capture_output=True, text=True)


def test_it_is_valid_and_listens_on_loopback_only(folder):
    services = json.loads(config(folder).stdout)["services"]
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", [])} == {"127.0.0.1"}
    assert services["scheduler"]["environment"]["AIRFLOW_CONN_MSC_SOURCE"] == SOURCE_URL.replace("$", "$$")
    assert f" AS {services['migrate']['build']['target']}\n" in (folder / "Dockerfile").read_text()


def test_no_secret_has_a_default(folder):
    lines = (folder / ".env").read_text().splitlines()
    for line in lines:
        (folder / ".env").write_text("\n".join(other for other in lines if other != line))
        assert f"required variable {line.partition('=')[0]} is missing" in config(folder).stderr


def test_secrets_are_private_and_never_replaced(folder):
    before = (folder / ".env").read_text()
    assert subprocess.run([folder / "write-env.sh", SOURCE_URL], capture_output=True).returncode
    assert (folder / ".env").read_text() == before
    assert (folder / ".env").stat().st_mode & 0o077 == 0


def test_minio_is_built_from_the_embedded_stacks_package(folder):
    minio = json.loads(config(folder).stdout)["services"]["minio"]
    dockerfile = (folder / "Dockerfile").read_text()
    assert f" AS {minio['build']['target']}\n" in dockerfile
    assert f'"{PACKAGES[1]}"' in dockerfile


@pytest.mark.services
def test_minios_health_check_tells_up_from_down(folder, servers):
    _, _, *arguments = json.loads(config(folder).stdout)["services"]["minio"]["healthcheck"]["test"]
    command = [sys.executable, *(each.replace(":9000", f":{servers.minio.port}") for each in arguments)]
    servers.minio.stop()
    assert subprocess.run(command, env={}, capture_output=True).returncode
    servers.minio.start()
    subprocess.run(command, env={}, check=True)


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1", "[::1]"])
def test_a_database_on_the_same_machine_is_reached_through_the_host(folder, host):
    (folder / ".env").unlink()
    said = subprocess.check_output([folder / "write-env.sh", f"postgresql://me:pw@{host}:5432/mimic"], text=True)
    assert "pg_hba.conf" in said
    scheduler = json.loads(config(folder).stdout)["services"]["scheduler"]
    assert scheduler["environment"]["AIRFLOW_CONN_MSC_SOURCE"] == "postgresql://me:pw@host.docker.internal:5432/mimic"
    assert scheduler["extra_hosts"] == ["host.docker.internal=host-gateway"]
