"""`msc run`."""

from typing import Annotated

import typer

PARAM_HELP = "A parameter of the DAG. Put commas between the items of a list."


def run(
    dag_id: Annotated[str, typer.Argument(metavar="DAG_ID", help="Such as msc_train_colorer or msc_annotate.")],
    params: Annotated[list[str] | None, typer.Option("--param", "-p", metavar="NAME=VALUE", help=PARAM_HELP)] = None,
) -> None:
    """Run a DAG in the embedded Airflow and show its progress. A paused DAG runs once and stays paused."""
    from msc_lib.cli.params import parse_options
    from msc_lib.cli.progress import follow
    from msc_lib.stack.airflow_client import AirflowClient
    from msc_lib.stack.home import Home
    from msc_lib.steps.params import PromoteParams, filled_in, parse_params
    from msc_lib.steps.pipelines import PROMOTE

    access = Home.from_environment().access()
    client = AirflowClient(access)
    schemas = {name: param["schema"] for name, param in (client.dag(dag_id)["params"] or {}).items()}
    values = filled_in(parse_options(params or [], schemas))
    # Airflow checks each parameter alone, but whether version is needed depends on action.
    if dag_id == PROMOTE.dag_id:
        parse_params(PromoteParams, values).require_complete()
    for earlier in client.unfinished_runs(dag_id):
        typer.echo(f"An earlier run goes first: {earlier.url}")
    follow([client.trigger(dag_id, values)], access.connections())
