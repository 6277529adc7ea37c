"""Fits the weights of the passages stage to labelled notes, and prints them for msc_lib/passages/weights.py.

    python -m benchmarks.passages_weights FOLDER...

A folder has NOTEEVENTS.csv.gz, and gold/passages.csv with a row for each sentence: note_id, start, end and chapters.
"""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from msc_lib.coloring.serving import builtin_colorer, open_colorer
from msc_lib.icd.chapters import CHAPTER_RANGES
from msc_lib.passages.context import NEVER, Reading, log_odds
from msc_lib.passages.finder import PassageFinder
from msc_lib.passages.weights import Weights
from msc_lib.sections.serving import builtin_labeler, open_labeler
from msc_lib.text.batch import TextBatch
from msc_lib.text.sentences import Sentences

# Added to the bias: a sentence that a specialist misses costs more than one that they skim.
_FOR_RECALL = 0.5


def fit(labelled: Sequence[tuple[Reading, NDArray[np.bool_]]]) -> Weights:
    """The log-odds are linear in the weights, so setting one weight to 1 and the rest to 0 gives its feature."""
    features = np.vstack([np.stack([log_odds(each, unit).ravel() for unit in _units()], 1) for each, _ in labelled])
    labels = np.concatenate([labels.ravel() for _, labels in labelled])
    scored = features[:, 0] != NEVER
    model = LogisticRegression(C=2, solver="newton-cholesky")
    model.fit(features[scored, 1:].astype(np.float64), labels[scored])
    return _weights(np.append(model.intercept_ + _FOR_RECALL, model.coef_).round(1))


def _units() -> Iterator[Weights]:
    return map(_weights, np.eye(len(np.hstack(Weights()))))


def _weights(values: NDArray[np.float64]) -> Weights:
    rest = iter(values.tolist())
    return Weights._make(tuple(next(rest) for _ in old) if isinstance(old, tuple) else next(rest) for old in Weights())


def read_labelled(folder: Path) -> tuple[Reading, NDArray[np.bool_]]:
    notes = pd.read_csv(folder / "NOTEEVENTS.csv.gz", keep_default_na=False).rename(columns=str.lower)
    gold = pd.read_csv(folder / "gold" / "passages.csv", keep_default_na=False)
    model, batch = builtin_colorer(), TextBatch(notes["text"].tolist())
    found = open_colorer(model).find(batch, open_labeler(builtin_labeler()).label(batch, notes["category"].tolist()))
    sentences, reading = PassageFinder(model).read(found)
    origin = batch.bounds[pd.Index(notes["row_id"]).get_indexer(gold["note_id"])]
    return reading, _labels(batch, sentences, gold.assign(start=origin + gold["start"]).sort_values("start"))


def _labels(batch: TextBatch, sentences: Sentences, gold: pd.DataFrame) -> NDArray[np.bool_]:
    """Each of our sentences has the chapters of the labelled sentence at its middle."""
    middle = batch.bounds[sentences.note] + (sentences.start + sentences.end) // 2
    chapters = np.array([[each in listed for each in CHAPTER_RANGES] for listed in gold["chapters"]])
    return np.asarray(chapters[np.searchsorted(gold["start"], middle, side="right") - 1])


if __name__ == "__main__":
    for name, value in fit([read_labelled(Path(folder)) for folder in sys.argv[1:]])._asdict().items():
        print(name, "=", value)
