"""Every stage through each interface, beside medspaCy's whole pipeline, on one core and on dense real notes."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd

import msc_lib
from benchmarks import plain_medspacy
from benchmarks.plain_sections import medspacy_python
from benchmarks.texts import corpora_folder, dense_texts

MSC = Path(sys.executable).with_name("msc")
TERMS, BASELINE_NOTES, SINGLE_NOTES, NOTES_IN_MEMORY, FEW_NOTES = 1000, 100, 500, 5000, 2500
ROUNDS = 2


def megabytes(texts: Sequence[str]) -> float:
    return sum(map(len, texts)) / 1e6


def medspacy_rate(texts: Sequence[str]) -> float:
    """Its terms are the commonest wordings of problems in these notes."""
    problems = msc_lib.load().segments(texts[:NOTES_IN_MEMORY]).query("kind == 'problem'")
    terms = [term for term, _ in Counter(problems["text"].str.lower()).most_common(TERMS)]
    task = json.dumps({"terms": terms, "texts": texts[:BASELINE_NOTES]})
    # -I keeps this folder's modules from shadowing medspaCy's imports.
    command = [medspacy_python(), "-I", plain_medspacy.__file__]
    answer = json.loads(subprocess.check_output(command, input=task, text=True))
    if not answer["problems"]:
        sys.exit("medspaCy found no problem, so it did not do the whole job.")
    return megabytes(texts[:BASELINE_NOTES]) / answer["seconds"]


def best_rate(texts: Sequence[str], work: Callable[[Sequence[str]], object]) -> float:
    seconds = []
    for _ in range(ROUNDS):
        started = time.perf_counter()
        work(texts)
        seconds.append(time.perf_counter() - started)
    return megabytes(texts) / min(seconds)


def command_rate(texts: Sequence[str], models: str, folder: Path) -> float:
    """From the command's start to its end: imports, reading a CSV file, and writing JSON lines to a file."""
    ids = range(1, len(texts) + 1)
    notes = folder / "notes.csv"
    pd.DataFrame({"note_id": ids, "patient_id": ids, "text": texts}).to_csv(notes, index=False)

    def annotate(texts: Sequence[str]) -> None:
        with (folder / "notes.jsonl").open("wb") as lines:
            subprocess.run([MSC, "annotate", notes, "--models", models, "--format", "jsonl"], stdout=lines, check=True)

    return best_rate(texts, annotate)


def rates(texts: Sequence[str], models: str, folder: Path) -> dict[str, float]:
    nlp = msc_lib.load(models)
    nlp(texts[0])
    return {
        **{
            f"`msc annotate`, {megabytes(some):.0f} MB": command_rate(some, models, folder)
            for some in (texts, texts[:FEW_NOTES])
        },
        "`nlp.pipe`": best_rate(texts[:NOTES_IN_MEMORY], lambda some: list(nlp.pipe(some))),
        "`nlp.segments`": best_rate(texts[:NOTES_IN_MEMORY], lambda some: nlp.segments(pd.Series(some))),
        "`nlp(text)`": best_rate(texts[:SINGLE_NOTES], lambda some: [nlp(text) for text in some]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=25_000)
    texts = list(dense_texts(parser.parse_args().notes))
    with tempfile.TemporaryDirectory() as scratch:
        folder, trained = Path(scratch), f"{scratch}/models"
        for kind, corpus in (("colorer", "codiesp-en"), ("sections", "mtsamples")):
            command = [MSC, "train", kind, corpora_folder() / corpus / "train", "--out", trained]
            subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # the commands inherit it
        plain = medspacy_rate(texts)
        measured = [rates(texts, models, folder) for models in ("builtin", trained)]
    print(f"medspaCy: {plain:.3f} MB/s\n\n| Interface | Built in | Trained |\n|---|---:|---:|")
    for name in measured[0]:
        print(f"| {name} |", *(f"{each[name]:.1f} MB/s, {each[name] / plain:.0f}× |" for each in measured))


if __name__ == "__main__":
    main()
