"""Fixtures for the real services. One stack serves the whole session, and Airflow starts on first use."""

import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path

import pytest

from msc_lib.connections import Connections
from msc_lib.stack import databases
from msc_lib.stack.home import Home
from msc_lib.stack.stack import Stack
from tests.stack.harness import Harness


def pytest_configure() -> None:
    """No test, nor a process that it starts, may find the developer's AWS account or ask a cloud's metadata service."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        del os.environ[name]
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    os.environ.update(dict.fromkeys(["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"], os.devnull))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """`make test` runs two processes. One gets every test that needs Airflow, so that only one Airflow starts."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group("airflow" if item.get_closest_marker("airflow") else "others"))


@pytest.fixture(scope="session")
def corpora() -> Path:
    if not os.environ.get("MSC_CORPORA"):
        pytest.skip("MSC_CORPORA is not set")
    return Path(os.environ["MSC_CORPORA"])


@pytest.fixture(scope="session")
def servers(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Stack]:
    """PostgreSQL and MinIO. The home has a space in its name, as a user's may."""
    stack = Stack(Home(tmp_path_factory.mktemp("stack") / "msc home"))
    try:
        stack.start_storage()
        # Dropping a database would wait seconds for the disk. Tests kill processes, which loses nothing without fsync.
        with databases.administer(stack.home.access()) as cursor:
            cursor.execute("ALTER SYSTEM SET fsync = off")
            cursor.execute("SELECT pg_reload_conf()")
        yield stack
    finally:
        for service in reversed(stack.services):
            service.kill()
        for bulky in ("postgres", "minio"):
            shutil.rmtree(stack.home.path / bulky, ignore_errors=True)


@pytest.fixture
def storage_names(servers: Stack) -> Iterator[tuple[str, str, str]]:
    suffix = uuid.uuid4().hex[:12]
    source, results, bucket = f"source_{suffix}", f"results_{suffix}", f"bucket-{suffix}"
    servers.start_storage()  # an earlier test may have stopped a server
    servers.create_storage(source, results, bucket)
    yield source, results, bucket
    servers.postgres.start()
    for database in (source, results):
        databases.drop_database(servers.home.access(), database)


@pytest.fixture
def connections(servers: Stack, storage_names: tuple[str, str, str]) -> Connections:
    """This test's own empty source (read-only), results database (not migrated) and bucket."""
    return servers.home.access().connections(*storage_names)


@pytest.fixture
def source_owner_url(servers: Stack, storage_names: tuple[str, str, str]) -> str:
    """The URL that can write to the source of `connections`."""
    return servers.home.access().source_owner_url(storage_names[0])


@pytest.fixture
def stack(servers: Stack) -> Iterator[Harness]:
    """The whole stack, healthy and with its usual settings. Its data is what the last test left: see `reset`."""
    harness = Harness(servers)
    harness.up()
    yield harness
    harness.close()
