"""The process that runs the embedded Airflow: it imports Airflow once, forks its parts, and restarts any that ends.

Stopping is the same as crashing: every part dies with this process, and interrupted tasks start again afterwards.
"""

import ctypes
import gc
import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Callable
from importlib import import_module
from multiprocessing.process import BaseProcess

from airflow.cli.cli_parser import get_parser
from airflow.jobs.job import Job
from airflow.models.connection import Connection
from airflow.utils.session import create_session
from airflow.utils.state import JobState
from sqlalchemy import delete, select, update

from msc_lib.stack.access import Access
from msc_lib.stack.airflow import Airflow, embedded_connections
from msc_lib.stack.home import Home

# What most tasks import. A task is a fork of the scheduler, so it starts with these loaded.
TASK_MODULES = (
    "airflow.sdk.execution_time.supervisor",
    "airflow.sdk.execution_time.task_runner",
    "msc_lib.steps.runner",
    "pandas",
    "pyarrow.dataset",
)
PR_SET_PDEATHSIG = 1
RESTART_SECONDS = 1


def save_connections(access: Access) -> None:
    """Adds missing connections and updates their ports. A connection that a user pointed elsewhere is left alone.

    MSC_SOURCE_URL, if it is set, replaces msc_source, and stays in force after the variable is gone.
    """
    with create_session() as session:
        if url := os.environ.get("MSC_SOURCE_URL"):
            session.execute(delete(Connection).where(Connection.conn_id == "msc_source"))
            session.add(Connection("msc_source", uri=url))
            session.flush()
        for conn_id, embedded in embedded_connections(access).items():
            saved = session.scalar(select(Connection).where(Connection.conn_id == conn_id))
            if saved is None:
                session.add(Connection(conn_id, **embedded))
            elif (saved.host, saved.password) == (embedded["host"], embedded["password"]):
                saved.port = embedded["port"]


def mark_jobs_ended(*job_types: str) -> None:
    """Airflow would wait minutes for a dead scheduler's heartbeat before it restarts that scheduler's tasks."""
    with create_session() as session:
        running = update(Job).where(Job.job_type.in_(job_types), Job.state == JobState.RUNNING)
        session.execute(running.values(state=JobState.FAILED))


def airflow(*arguments: str) -> None:
    parsed = get_parser().parse_args(arguments)
    parsed.func(parsed)


def api_server() -> None:
    airflow("api-server")


def scheduler() -> None:
    for module in TASK_MODULES:
        import_module(module)
    import_module("numba").njit(lambda: None)()  # numba loads most of itself on a first call
    mark_jobs_ended("SchedulerJob")
    airflow("scheduler", "--skip-serve-logs")  # its log server would listen on every interface


def dag_processor() -> None:
    airflow("dag-processor")


def fork(part: Callable[[], None]) -> BaseProcess:
    process = multiprocessing.get_context("fork").Process(target=part)
    process.start()
    return process


def main() -> None:
    if sys.platform == "linux":
        # Each child is killed when its parent dies, so that two attempts of one task never run at once.
        prctl = ctypes.CDLL(None).prctl
        os.register_at_fork(after_in_child=lambda: prctl(PR_SET_PDEATHSIG, signal.SIGKILL))
    airflow("db", "migrate")
    mark_jobs_ended("SchedulerJob", "DagProcessorJob")
    home = Home.from_environment()
    save_connections(home.access())
    airflow("dags", "reserialize")
    gc.freeze()
    processes = {part: fork(part) for part in (api_server, scheduler, dag_processor)}
    # A part that ends while starting is misconfigured, and `msc up` must say so rather than wait.
    while not Airflow(home).answers():
        if not all(process.is_alive() for process in processes.values()):
            os._exit(1)  # an ordinary exit would wait for the other parts
        time.sleep(RESTART_SECONDS)
    while True:
        # The scheduler, for one, ends when PostgreSQL restarts.
        time.sleep(RESTART_SECONDS)
        processes = {part: process if process.is_alive() else fork(part) for part, process in processes.items()}


if __name__ == "__main__":
    main()
