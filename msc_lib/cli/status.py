"""`msc status`."""

import json
from typing import Annotated

import typer


def status(as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with every login.")] = False) -> None:
    """Show the health and addresses of the embedded services. Exits with 1 unless all are healthy."""
    from msc_lib.stack.access import RESULTS, RESULTS_OWNER, ROLE_OF_USER, SOURCE, SOURCE_READER
    from msc_lib.stack.home import Home
    from msc_lib.stack.stack import Stack

    home = Home.from_environment()
    access = home.access()
    services = {service.name: service.health() for service in Stack(home).services}
    healthy = set(services.values()) == {"healthy"}
    if as_json:
        report = {
            "home": str(home.path),
            "healthy": healthy,
            "services": services,
            "airflow_url": access.airflow_url,
            "viewer_url": access.viewer_url,
            "results_url": access.database_url(RESULTS_OWNER, RESULTS),
            "source_url": access.database_url(SOURCE_READER, SOURCE),
            "store_url": access.store_url(),
            "airflow_passwords": {user: access.secrets[user] for user in ROLE_OF_USER},
        }
        typer.echo(json.dumps(report, indent=2))
    else:
        lines = {
            "Services": ", ".join(f"{name} {health}" for name, health in services.items()),
            "Airflow": access.airflow_url,
            "Viewer": access.viewer_url,
            "Logins": f"clinician (reads notes) or admin; the passwords are in {home.path / 'airflow/users.json'}",
            "Results": "schema msc; `msc status --json` has the URL for psql or a BI tool",
            "Logs": str(home.folder("logs")),
        }
        for label, value in lines.items():
            typer.echo(f"{label:<10}{value}")
    if not healthy:
        raise typer.Exit(1)
