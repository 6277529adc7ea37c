"""`msc annotate`."""

import sys
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from msc_lib.errors import MscError, spell_out_controls

if TYPE_CHECKING:
    import pyarrow as pa

    from msc_lib.annotator import Annotations
    from msc_lib.api import Pipeline

_MODELS_HELP = (
    "A folder from `msc train`, a registered version, current or builtin. "
    "Default: current where msc's services are set up, and else builtin."
)


def annotate(
    paths: Annotated[list[Path], typer.Argument(help="Notes (.txt, .html, .rtf), CSV or Parquet tables, or folders.")],
    models: Annotated[str | None, typer.Option(help=_MODELS_HELP)] = None,
    output_format: Annotated[Literal["terminal", "jsonl", "html"], typer.Option("--format")] = "terminal",
) -> None:
    """Color and section notes, to standard output."""
    from msc_lib.annotator import annotate_each
    from msc_lib.api import load
    from msc_lib.sources.note_files import read_notes

    failed = []

    def left_out(note_id: str, reason: str) -> None:
        typer.echo(spell_out_controls(f"Note {note_id} is left out: {reason}."), err=True)

    def on_failure(note_id: str, reason: str) -> None:
        failed.append(note_id)
        left_out(note_id, reason)

    nlp = _default_pipeline() if models is None else load(models)
    batches = chain.from_iterable(
        annotate_each(nlp.annotator, notes, on_failure) for notes in read_notes(paths, left_out)
    )
    first = list(islice(batches, 1))  # so that a wrong path leaves no half of a page
    _print(chain(first, batches), output_format)
    if failed:
        raise MscError(f"{len(failed):,} of the notes could not be annotated; they are listed above.")


def _default_pipeline() -> "Pipeline":
    """A stack that is set up but stopped is an error: the built-in models would silently give other results."""
    from msc_lib.api import load, site_pipeline
    from msc_lib.discovery import find_connections

    if (connections := find_connections()).results_url is None:
        return load("builtin")
    return site_pipeline(connections)


def _print(batches: "Iterator[tuple[pa.RecordBatch, Annotations]]", output_format: str) -> None:
    from msc_lib.document import notes_of

    if output_format == "jsonl":
        from msc_lib.render.jsonl import render_lines

        for notes, annotations in batches:
            lines = render_lines(notes["note_id"].to_pylist(), annotations, notes["converted"].to_pylist())
            sys.stdout.buffer.write(b"".join(lines))
        return
    annotated = chain.from_iterable(
        zip(notes["note_id"].to_pylist(), notes_of(annotations), strict=True) for notes, annotations in batches
    )
    if output_format == "html":
        from msc_lib.render.page import render_page

        sys.stdout.buffer.writelines(piece.encode() for piece in render_page(annotated))
    else:
        from rich.console import Console

        from msc_lib.render.terminal import render_terminal

        console = Console()
        for note_id, note in annotated:
            console.print(render_terminal(note_id, note), soft_wrap=True)
