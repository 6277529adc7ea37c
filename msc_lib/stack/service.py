"""What the three services have in common: a port on loopback, processes, a log and a health check."""

import json
import secrets
import signal
import socket
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import psutil

from msc_lib.errors import MscError
from msc_lib.stack.access import HOST, PORTS
from msc_lib.stack.home import Home

START_SECONDS = 300  # PostgreSQL may have gigabytes of log to replay after a crash
STOP_SECONDS = 60
POLL_SECONDS = 0.05
KILL_SECONDS = 30


class Service(ABC):
    name: str
    stop_signal = signal.SIGTERM

    def __init__(self, home: Home) -> None:
        self.home = home
        self.processes = Processes(home, self.name)

    @abstractmethod
    def spawn(self) -> None: ...

    @abstractmethod
    def answers(self) -> bool: ...

    @property
    def port(self) -> int:
        return self.home.access().ports[self.name]

    def is_running(self) -> bool:
        return self.processes.leader() is not None

    def health(self) -> str:
        if not self.is_running():
            return "stopped"
        return "healthy" if self.answers() else "unhealthy"

    def launch(self) -> None:
        """Starts the service unless it runs, without waiting for it."""
        if not self.is_running():
            self.claim_port()
            self.spawn()

    def wait(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while (health := self.health()) != "healthy":
            if health == "stopped":
                raise self.failure("stopped while starting")
            if time.monotonic() > deadline:
                raise self.failure(f"did not answer within {START_SECONDS} s")
            time.sleep(2 * POLL_SECONDS)

    def start(self) -> None:
        self.launch()
        self.wait()

    def stop(self) -> None:
        self.processes.stop(self.stop_signal, STOP_SECONDS)

    def kill(self) -> None:
        self.processes.kill()

    def fetch(self, path: str) -> bytes | None:
        """The service's answer to a GET, if it is a success."""
        import httpx  # slow, and `msc load` has no use for it

        try:
            # No proxy, and no time spent loading certificates for plain HTTP.
            response = httpx.get(f"http://{HOST}:{self.port}{path}", timeout=30, trust_env=False, verify=False)
        except httpx.TransportError:
            return None
        return response.content if response.is_success else None

    def failure(self, what: str) -> MscError:
        log = self.home.log(self.name)
        ending = "\n".join(log.read_text(errors="replace").splitlines()[-20:])
        return MscError(f"The embedded {self.name} {what}. Its log, {log}, ends with:\n{ending}")

    def claim_port(self) -> None:
        """Keeps the last port if it is still free, so that saved addresses stay right."""
        while not (self.is_running() or is_free(self.port)):
            access = self.home.access()
            port = secrets.choice([port for port in PORTS if port not in access.ports.values()])
            self.home.save(replace(access, ports=access.ports | {self.name: port}))


def is_free(port: int) -> bool:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((HOST, port))
        except OSError:
            return False
        return True


@dataclass(frozen=True)
class Processes:
    """A service's processes. The first one's pid and start time are saved, so that later commands find it."""

    home: Home
    service: str

    def spawn(self, command: Sequence[str | Path], environment: Mapping[str, str], **options: Any) -> None:
        with self.home.log(self.service).open("ab") as log:
            child = subprocess.Popen(
                command,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                umask=0o077,
                **options,
            )
        record = {"pid": child.pid, "identity": identity(psutil.Process(child.pid))}
        self.home.write(self._record, json.dumps(record))

    def leader(self) -> psutil.Process | None:
        with suppress(OSError, psutil.Error):
            record = json.loads((self.home.path / self._record).read_bytes())
            process = psutil.Process(record["pid"])
            if identity(process) == record["identity"] and is_alive(process):
                return process
        return None

    def all(self) -> list[psutil.Process]:
        """The leader and its descendants. Each service's processes end by themselves when their leader is gone."""
        if leader := self.leader():
            with suppress(psutil.NoSuchProcess):
                return [leader, *leader.children(recursive=True)]
        return []

    def stop(self, request: signal.Signals, patience: float) -> None:
        processes = self.all()
        send(request, processes[:1])
        wait(processes, patience)
        self.kill()

    def kill(self) -> None:
        processes = self.all()
        send(signal.SIGKILL, processes)
        wait(processes, KILL_SECONDS)

    @property
    def _record(self) -> str:
        return f"processes/{self.service}.json"


def send(request: signal.Signals, processes: Sequence[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(request)


def wait(processes: Sequence[psutil.Process], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while any(map(is_alive, processes)) and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)


def identity(process: psutil.Process) -> float:
    """Seconds from boot to the process's start. It tells apart processes with one pid, even if the clock is reset."""
    return round(process.create_time() - psutil.boot_time(), 2)


def is_alive(process: psutil.Process) -> bool:
    """In a container with no init, a dead process stays a zombie for good. Its threads may outlive it for a moment."""
    try:
        return process.is_running() and (process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1)
    except psutil.NoSuchProcess:
        return False
