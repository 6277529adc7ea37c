"""`msc load`."""

from pathlib import Path
from typing import Annotated

import typer

from msc_lib.cli.services import running_stack


def load(
    paths: Annotated[
        list[Path], typer.Argument(exists=True, help="MIMIC-III or MIMIC-IV CSV files, plain or .gz, or their folders.")
    ],
) -> None:
    """Add MIMIC CSV files to the embedded source database.

    Rows that are there already are left alone, and a load that fails leaves nothing behind. The first load drops the
    demo's sample notes, with the models and results that were made from them.
    """
    from rich.console import Console
    from rich.text import Text

    from msc_lib.sources.loading import load_files

    access = running_stack()

    def forget_samples() -> None:
        from msc_lib.results.reset import reset_results

        reset_results(access.connections())
        typer.echo("Dropped the sample notes, and the models and results that were made from them.")

    with Console(stderr=True).status("Loading") as status:
        files = load_files(
            access.source_owner_url(),
            paths,
            forget_samples=forget_samples,
            progress=lambda path, rows: status.update(Text(f"Loading {path.name}: {rows:,} rows")),
        )
    for file in files:
        known = f", {file.rows - file.added:,} were there already" if file.added < file.rows else ""
        typer.echo(f"{file.path.name}: {file.added:,} rows added to {file.table.schema}.{file.table.name}{known}")
    if not any(file.rows for file in files if file.table.holds_notes):
        typer.echo("These files have no notes. Load them too (the public demo of MIMIC has none).", err=True)
