"""How a command, or `msc_lib.load`, finds the services that it works on."""

import os
from importlib.util import find_spec

from msc_lib.connections import Connections
from msc_lib.errors import MscError
from msc_lib.stack.access import Access
from msc_lib.stack.home import Home


def find_connections() -> Connections:
    """MSC_RESULTS_URL and the like; else those of the Airflow that the shell names; else the embedded stack."""
    if (from_environment := Connections()).results_url:
        return from_environment
    home = Home.from_environment()
    names_airflow = any(name in os.environ for name in ("AIRFLOW_HOME", "AIRFLOW_CONN_MSC_RESULTS"))
    if names_airflow and find_spec("airflow") and not ("MSC_HOME" in os.environ and home.exists()):
        from msc_lib.airflow.connections import resolve_connections_outside_airflow

        return resolve_connections_outside_airflow()
    return running_stack().connections() if home.exists() else from_environment


def running_stack() -> Access:
    from msc_lib.stack.postgres import Postgres

    home = Home.from_environment()
    access = home.access()
    if not Postgres(home).is_running():
        raise MscError(f"The embedded PostgreSQL of {home.path} is stopped. Run `msc up`.")
    return access
