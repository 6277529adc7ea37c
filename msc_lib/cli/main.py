"""The `msc` command. A command's module imports what is slow inside its function, so that `--help` is quick."""

import atexit
import gc
import io
import os
import sys
from typing import Annotated

import typer

from msc_lib.cli.annotate import annotate
from msc_lib.cli.check import check
from msc_lib.cli.demo import demo
from msc_lib.cli.run import run
from msc_lib.cli.services import down, load, migrate, up
from msc_lib.cli.status import status
from msc_lib.cli.step import step
from msc_lib.cli.synthesize import synthesize
from msc_lib.cli.train import train
from msc_lib.errors import MscError, explain_full_disk

COMMANDS = (demo, up, down, status, check, load, migrate, run, train, annotate, synthesize, step)
EXTRA_OF_PACKAGE = {
    "airflow": "airflow",
    "gensim": "train",
    "httpx": "all",  # the embedded stack needs every extra
    "psutil": "all",
    "rattler": "all",
    "sklearn": "train",
    "torch": "train",
}

# Typer's own tracebacks can print local variables, which hold note text.
app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


def show_version(asked: bool) -> None:
    if asked:
        from msc_lib.code_version import code_version

        typer.echo(f"msc {code_version()}")
        raise typer.Exit


@app.callback()
def describe(
    version: Annotated[bool, typer.Option("--version", callback=show_version, help="Show the code's version.")] = False,
) -> None:
    """Color clinical notes by ICD-9 chapter and label their sections."""


for command in COMMANDS:
    app.command()(command)


def _run_and_flush() -> None:
    try:
        app()
    finally:
        try:
            sys.stdout.flush()
        except OSError as error:
            # Drop what is left in the buffer, or Python would fail on it again as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if not isinstance(error, BrokenPipeError):  # as after `msc annotate ... | head`
                raise


def main() -> None:
    # Collect garbage less often, and not at exit. Each would cost a short command a fifth of its time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a terminal that is not UTF-8 cannot show every note
    try:
        with explain_full_disk():
            _run_and_flush()
    except MscError as error:
        sys.exit(f"Error: {error}")
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        if package not in EXTRA_OF_PACKAGE:
            raise
        if package == "gensim" and sys.version_info >= (3, 14):
            sys.exit("Error: Training preset=paper needs gensim, which has no wheel for Python 3.14. Use Python 3.13.")
        install = f"pip install '.[{EXTRA_OF_PACKAGE[package]}]'"
        sys.exit(f"Error: This command needs {package}, which is not installed. In msc's clone, run: {install}")
