"""`msc annotate`."""

import sys
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from msc_lib.cli.services import find_connections
from msc_lib.errors import MscError

if TYPE_CHECKING:
    from msc_lib.annotator import Annotations
    from msc_lib.models.files import Kind, Model


def annotate(
    paths: Annotated[list[Path], typer.Argument(help=".txt notes (UTF-8), MIMIC CSV files, or folders of either.")],
    models: Annotated[
        Path | None, typer.Option(help="A folder from `msc train`. Default: the promoted models.")
    ] = None,
    output_format: Annotated[Literal["terminal", "jsonl", "html"], typer.Option("--format")] = "terminal",
) -> None:
    """Color and section notes, to standard output."""
    from msc_lib.annotator import Annotator, annotate_each
    from msc_lib.sources.note_files import read_notes

    failed = []

    def left_out(note_id: str, reason: str) -> None:
        typer.echo(f"Note {note_id} is left out: {reason}.", err=True)

    def on_failure(note_id: str, reason: str) -> None:
        failed.append(note_id)
        left_out(note_id, reason)

    annotator = Annotator.from_models(_models_in(models) if models else _promoted_models())
    annotated = (
        (notes["note_id"].to_pylist(), annotations)
        for batch in read_notes(paths, left_out)
        for notes, annotations in annotate_each(annotator, batch, on_failure)
    )
    first = list(islice(annotated, 1))  # so that a wrong path leaves no half of a page
    _print(chain(first, annotated), output_format)
    if failed:
        raise MscError(f"{len(failed):,} of the notes could not be annotated; they are listed above.")


def _print(annotated: "Iterator[tuple[list[str], Annotations]]", output_format: str) -> None:
    if output_format == "jsonl":
        from msc_lib.render.jsonl import render_lines

        sys.stdout.writelines(line for batch in annotated for line in render_lines(*batch))
    elif output_format == "html":
        from msc_lib.render.page import render_page

        sys.stdout.buffer.writelines(piece.encode() for piece in render_page(annotated))
    else:
        from rich.console import Console

        from msc_lib.render.terminal import render_terminal

        console = Console()
        for batch in annotated:
            for note in render_terminal(*batch):
                console.print(note, soft_wrap=True)


def _models_in(folder: Path) -> "dict[Kind, Model]":
    from msc_lib.models.files import KINDS
    from msc_lib.store.model_folder import read_model
    from msc_lib.store.object_store import FolderStore

    if not (kinds := [kind for kind in KINDS if (folder / kind).is_dir()]):
        raise MscError(f"{folder} holds no model. Give the folder that you gave `msc train` as --out.")
    return {kind: read_model(FolderStore(folder), kind) for kind in kinds}


def _promoted_models() -> "dict[Kind, Model]":
    from msc_lib.store.registry import load_models

    connections = find_connections()
    if connections.results_url is None:
        raise MscError("There are no models yet. Give --models a folder from `msc train`, or run `msc demo`.")
    return load_models(connections)
