"""`msc demo`."""

import typer

from msc_lib.cli.services import start_stack
from msc_lib.cli.status import status

SAMPLE_NOTES = 2000
SYNTHETIC = "The notes are synthetic: they show how msc works, and say nothing of its accuracy on real notes."


def demo() -> None:
    """Start the embedded stack, train on synthetic notes in Airflow, and show the results."""
    from msc_lib.cli.progress import follow
    from msc_lib.cli.showcase import show_results
    from msc_lib.sources.loading import load_samples
    from msc_lib.stack.airflow import require_embedded
    from msc_lib.stack.airflow_client import AirflowClient
    from msc_lib.stack.home import Home

    start_stack()
    access = Home.from_environment().access()
    client, connections = AirflowClient(access), access.connections()
    require_embedded(client, access)
    typer.echo(f"Loading {SAMPLE_NOTES:,} synthetic notes")
    load_samples(access.source_owner_url(), SAMPLE_NOTES)
    follow([client.trigger("msc_train_colorer"), client.trigger("msc_train_sections")], connections)
    # A promotion has started msc_annotate. One more run, behind those, ends when all is published.
    follow([*client.unfinished_runs("msc_annotate"), client.trigger("msc_annotate")], connections)
    show_results(connections)
    typer.echo(f"\n{SYNTHETIC}\n")
    status()
    typer.echo(f"\nLog in at {access.viewer_url} as admin, password {access.secrets['admin']}")
    typer.echo("The services keep running until `msc down`. To try your own notes: `msc load FOLDER`.")
