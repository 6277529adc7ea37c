"""What the three services have in common: a port on loopback, processes, a log and a health check."""

import secrets
import signal
import socket
import time
from abc import ABC, abstractmethod
from dataclasses import replace

from msc_lib.errors import MscError
from msc_lib.stack.access import HOST, PORTS
from msc_lib.stack.home import Home
from msc_lib.stack.processes import POLL_SECONDS, Processes

START_SECONDS = 300  # PostgreSQL may have gigabytes of log to replay after a crash
STOP_SECONDS = 60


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
