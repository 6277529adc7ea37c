"""The embedded PostgreSQL server."""

import os
import pwd
import shutil
import signal
import subprocess
from pathlib import Path
from typing import Any

import psycopg2

from msc_lib.stack.access import HOST, SUPERUSER
from msc_lib.stack.databases import administer
from msc_lib.stack.programs import program
from msc_lib.stack.service import Service

SETTINGS = {
    "listen_addresses": HOST,
    "unix_socket_directories": "",  # none, since a long MSC_HOME would exceed the limit on a socket's path
    "max_connections": "200",
    "dynamic_shared_memory_type": "sysv",  # a container's /dev/shm is too small for parallel queries
    # An error can quote a note. The client gets it, and the server's log does not.
    "log_min_messages": "log",
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    # For bulk COPY. `fsync`, `synchronous_commit` and `full_page_writes` stay on.
    "wal_level": "minimal",  # a table that is made and filled in one transaction is written once
    "max_wal_senders": "0",
    "wal_compression": "lz4",
    "wal_buffers": "64MB",
    "max_wal_size": "4GB",
    "checkpoint_timeout": "15min",
    "default_toast_compression": "lz4",
    "shared_buffers": "512MB",
    "maintenance_work_mem": "256MB",
    "work_mem": "32MB",
    "random_page_cost": "1.1",
    "jit": "off",
}
INITDB_OPTIONS = (
    f"--username={SUPERUSER}",
    "--auth=scram-sha-256",
    "--encoding=UTF8",
    "--locale=C",
    "--locale-provider=builtin",
    "--builtin-locale=C.UTF-8",
    "--no-instructions",
)


class Postgres(Service):
    name = "postgres"
    stop_signal = signal.SIGINT  # on SIGTERM it waits for every client to leave

    def spawn(self) -> None:
        data = self.home.path / "postgres"
        if not data.exists():
            self._initialize(data)
        # The server is not running, but PostgreSQL would refuse to start if the file's pid is a zombie or was reused.
        (data / "postmaster.pid").unlink(missing_ok=True)
        settings = [f"--{name}={value}" for name, value in (SETTINGS | {"port": str(self.port)}).items()]
        self.processes.spawn([program(self.home, "postgres"), *settings], environment(data), **account(data))

    def answers(self) -> bool:
        try:
            with administer(self.home.access()):
                return True
        except psycopg2.OperationalError:
            return False

    def _initialize(self, data: Path) -> None:
        partial = data.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(mode=0o700)
        options = account(partial)
        owner = options.get("user", -1), options.get("group", -1)
        os.chown(partial, *owner)
        # A pipe keeps the password out of the process list and off the disk.
        password, writer = os.pipe()
        os.fchown(password, *owner)
        with os.fdopen(writer, "w") as pipe:
            pipe.write(self.home.access().secrets[SUPERUSER])
        with os.fdopen(password) as pipe, self.home.log(self.name).open("ab") as log:
            command = [str(program(self.home, "initdb")), *INITDB_OPTIONS, "--pwfile=/dev/stdin"]
            result = subprocess.run(command, env=environment(partial), stdin=pipe, stdout=log, stderr=log, **options)
        if result.returncode:
            raise self.failure("could not make its data folder")
        partial.rename(data)


def account(data: Path) -> dict[str, Any]:
    """PostgreSQL refuses to run as root, so root starts it as `nobody`, already inside its data folder."""
    if os.geteuid() != 0:
        return {"cwd": data}
    nobody = pwd.getpwnam("nobody")
    return {"cwd": data, "user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def environment(data: Path) -> dict[str, str]:
    """By way of /proc, `nobody` reaches the data folder even below one that it cannot enter, such as root's home."""
    return {"PGDATA": "/proc/self/cwd" if os.geteuid() == 0 else str(data), "PATH": os.defpath, "TZ": "UTC"}
