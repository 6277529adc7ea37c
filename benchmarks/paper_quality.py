"""How right `preset=paper` is, with its defaults: its notes' chapters, and its own colors as passages.

python -m benchmarks.paper_quality [CORPUS...] [-p NAME=VALUE]
"""

import argparse
import json
import runpy
import tempfile
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from benchmarks.corpus import write_corpus
from benchmarks.texts import corpora_folder
from msc_lib.annotator import Annotator
from msc_lib.models.gate import BASELINE, headline
from msc_lib.render.jsonl import render_lines
from msc_lib.sources.file_source import FileSource
from msc_lib.steps.local import train_from_source
from msc_lib.store.model_folder import read_model
from msc_lib.store.object_store import FolderStore

CORPORA = ("pubmed-diseases", "codiesp-en", "codiesp-es", "long")
LONG_NOTES = 20_000


def scored(annotator: Annotator, folder: Path) -> dict[str, float]:
    """The built-in colorer's passages are left out, so score.py takes the sentences that the network colored."""
    scorer = runpy.run_path(str(corpora_folder().parent / "score.py"))
    notes = scorer["read_notes"](folder)
    lines = render_lines(list(notes), annotator.annotate(list(notes.values()), [""] * len(notes)))
    records = [{key: value for key, value in json.loads(line).items() if key != "passages"} for line in lines]
    return scorer["score"](folder, records)


def measured(corpus: str, params: dict[str, Any], out: Path, clinical: Path) -> list[float | None]:
    with tempfile.TemporaryDirectory() as scratch:
        notes = corpora_folder() / corpus / "train"
        if corpus == "long":
            write_corpus(notes := Path(scratch, corpus), LONG_NOTES)
        metrics = train_from_source("colorer", FileSource([notes]), out, {"preset": "paper", **params})
    annotator = Annotator.from_models({"colorer": read_model(FolderStore(out), "colorer")})
    return [
        None if corpus == "long" else scored(annotator, notes.parent / "dev")["chapter_f1"],
        headline(metrics)["micro_f1"],
        headline(metrics, BASELINE)["micro_f1"],
        None if corpus.endswith("-es") else scored(annotator, clinical)["passage_f1"],
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=CORPORA, help=", ".join(CORPORA))
    parser.add_argument("-p", action="append", default=[], metavar="NAME=VALUE", help="as for msc train, in JSON")
    parser.add_argument("--clinical", type=Path, default=corpora_folder() / "clinical-en" / "dev")
    parser.add_argument("--out", type=Path, help="where to keep the models")
    arguments = parser.parse_args()
    params = {name: json.loads(value) for name, value in (each.split("=") for each in arguments.p)}
    print("| Trained on | Chapter F1, dev | Test split | Ignoring the text, test split | Passage F1, clinical-en |")
    print("|---|---|---|---|---|")
    for corpus in arguments.corpora:
        with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
            figures = measured(corpus, params, (arguments.out or Path(scratch)) / corpus, arguments.clinical)
        print(f"| {corpus} | {' | '.join('' if each is None else f'{each:.3f}' for each in figures)} |", flush=True)


if __name__ == "__main__":
    main()
