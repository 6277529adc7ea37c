"""`msc step`, the command of a pod."""

import logging
import sys
from typing import Annotated

import typer

from msc_lib.errors import NO_RETRY, MscError


def step(
    name: str,
    run: Annotated[str, typer.Option(help="The run's key in msc.runs.")],
    code_version: Annotated[str, typer.Option(help="The code that Airflow runs. Other code is refused.")],
    shard: int | None = None,
) -> None:
    """Run one step of a DAG run. Pods call this, with MSC_SOURCE_URL, MSC_RESULTS_URL and MSC_STORE_URL set."""
    from msc_lib.code_version import code_version as own_version
    from msc_lib.connections import Connections
    from msc_lib.steps.runner import run_step

    logging.basicConfig(stream=sys.stdout, format="%(message)s")
    logging.getLogger("msc_lib").setLevel(logging.INFO)
    try:
        if code_version != own_version():
            raise MscError(
                f"This image holds msc {own_version()}, and Airflow runs {code_version}. "
                "Build the image from the same release, and set MSC_POD_IMAGE to it."
            )
        run_step(Connections(), run, name, shard)
    except MscError as error:
        raise error if error.retryable else MscError(f"{error} {NO_RETRY}") from None
