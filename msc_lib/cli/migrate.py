"""`msc migrate`."""

import re
from typing import Annotated

import typer

from msc_lib.cli.services import find_connections
from msc_lib.errors import MscError


def migrate(
    viewer_url: Annotated[
        str | None, typer.Option(help="The viewer's address, for the links in msc.notes: your Airflow's, with /msc/.")
    ] = None,
) -> None:
    """Create or upgrade the result schema, keeping grants and users' views."""
    if viewer_url and not re.fullmatch(r"https?://\S+/msc/?", viewer_url):
        raise MscError(
            f"--viewer-url is {viewer_url!r}. Give Airflow's whole address with /msc/ at its end, such as "
            "https://airflow.example.org/msc/."
        )
    from msc_lib.postgres.database import results_database
    from msc_lib.results import migrations
    from msc_lib.results.site import set_viewer_url

    connections = find_connections()
    revision = migrations.migrate(connections)
    if viewer_url:
        set_viewer_url(connections, viewer_url)
    url = results_database(connections).engine.url
    typer.echo(f"The schema msc in {url.database} on {url.host}:{url.port or 5432} is at revision {revision}.")
