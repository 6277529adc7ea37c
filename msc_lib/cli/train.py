"""`msc train`."""

import logging
from pathlib import Path
from typing import Annotated, Literal

import typer

from msc_lib.errors import MscError


def train(
    kind: Literal["colorer", "sections"],
    paths: Annotated[list[Path], typer.Argument(help="CSV or Parquet files of notes and diagnoses, or their folders.")],
    out: Annotated[Path, typer.Option(help="The model goes to OUT/colorer or OUT/sections, replacing one there.")],
    preset: Annotated[Literal["default", "paper"] | None, typer.Option(help="Short for -p preset=...")] = None,
    refit: Annotated[bool, typer.Option("--refit", help="End by training on every note, for a small corpus.")] = False,
    seed: Annotated[int | None, typer.Option(help="Short for -p seed=...")] = None,
    param: Annotated[
        list[str] | None, typer.Option("--param", "-p", metavar="NAME=VALUE", help="A model setting of the DAG's form.")
    ] = None,
) -> None:
    """Train a model from files, with no service running."""
    from msc_lib.cli.params import parse_options
    from msc_lib.models.gate import BASELINE, headline
    from msc_lib.sources.file_source import FileSource
    from msc_lib.steps.local import train_from_source
    from msc_lib.steps.params import filled_in, json_schemas
    from msc_lib.steps.pipelines import MODEL_PARAMS
    from msc_lib.steps.safe_errors import safe_errors

    # As in the DAG's form, and so in `msc run`, any setting may be null.
    schemas = {name: each | {"type": ["null", each["type"]]} for name, each in json_schemas(MODEL_PARAMS[kind]).items()}
    named = {"preset": preset, "refit": refit or None, "seed": seed}
    options = [f"{name}={value}" for name, value in named.items() if value is not None]
    values = filled_in(parse_options([*options, *(param or [])], schemas))
    source = FileSource(paths)
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise MscError(f"Cannot make the folder {out}: {error.strerror}. Give another --out.") from None

    logging.basicConfig(format="%(message)s")
    logging.getLogger("msc_lib").setLevel(logging.INFO)
    with safe_errors():
        metrics = train_from_source(kind, source, out, values)
    baseline = headline(metrics, BASELINE)
    for name, figure in headline(metrics).items():
        typer.echo(
            f"test {name}: {figure:.4g}" + (f" (ignoring the text: {baseline[name]:.4g})" if name in baseline else "")
        )
    typer.echo(f"The model is in {out / kind}. Try it: msc annotate NOTE.txt --models {out}")
