import json
import signal
import sys

import pytest

from msc_lib.stack.home import Home
from msc_lib.stack.service import Processes, is_alive

SLEEP = [sys.executable, "-c", "import time; time.sleep(60)"]


@pytest.fixture
def sleeper(tmp_path):
    processes = Processes(Home(tmp_path), "sleeper")
    processes.spawn(SLEEP, {})
    leader = processes.leader()
    yield processes
    if is_alive(leader):
        leader.kill()


def test_a_process_that_took_over_the_pid_is_left_alone(sleeper, tmp_path):
    stranger = sleeper.leader()
    path = tmp_path / "processes/sleeper.json"
    record = json.loads(path.read_text())
    path.write_text(json.dumps(record | {"identity": record["identity"] - 1}))
    sleeper.stop(signal.SIGTERM, patience=1)
    assert sleeper.leader() is None
    assert is_alive(stranger)


def test_a_process_that_ignores_the_request_is_killed(sleeper):
    leader = sleeper.leader()
    sleeper.stop(signal.SIGCONT, patience=0.1)
    assert not is_alive(leader)
    assert sleeper.leader() is None
