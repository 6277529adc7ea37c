"""How right the colors are: each model learns from a corpus's `train` codes, and score.py judges it on `dev`.

python -m benchmarks.coloring_quality [ROW...]
"""

import csv
import gzip
import json
import random
import runpy
import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from threadpoolctl import threadpool_limits

from benchmarks.corpus import write_corpus
from benchmarks.texts import corpora_folder
from benchmarks.trained import train_model
from msc_lib.annotator import Annotator
from msc_lib.coloring.evaluation.chapters import calibration_error
from msc_lib.icd.chapters import CHAPTER_RANGES, CHAPTERS
from msc_lib.icd.codes import chapter_of
from msc_lib.render.jsonl import render_lines
from msc_lib.sources.file_source import FileSource

CORPORA = ("pubmed-diseases", "codiesp-en", "codiesp-es")
COLUMNS = [
    *(("Chapter F1", "chapter_f1", corpus) for corpus in CORPORA),
    *(("Word F1", "word_f1", corpus) for corpus in ("pubmed-diseases", "codiesp-es")),
]
PIECES = 4
LONG_NOTES = 20_000
Prediction = tuple[list[dict[str, Any]], np.ndarray]  # what `msc annotate --format jsonl` prints, and probabilities


def read_folder(folder: Path) -> tuple[list[str], list[str], np.ndarray]:
    """Each note's id, its text, and the chapters that its admission was billed for."""
    source = FileSource([folder])
    notes = pa.Table.from_batches(source.notes()).to_pydict()
    rows = pa.Table.from_batches(source.diagnoses()).to_pylist()
    billed = {(row["encounter_id"], chapter_of(row["code"], row["icd_version"])) for row in rows}
    chapters = [
        [(admission, chapter) in billed for chapter in range(len(CHAPTERS))] for admission in notes["encounter_id"]
    ]
    return notes["note_id"], notes["text"], np.array(chapters)


def cut_notes(folder: Path, out: Path) -> Path:
    """A copy in which each text is four notes of one admission, in shuffled rows."""
    out.mkdir()
    for path in folder.glob("*.csv.gz"):
        with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
            rows = [{name.lower(): value for name, value in row.items()} for row in csv.DictReader(file)]
        if "text" not in rows[0]:
            shutil.copy(path, out)
            continue
        pieces = [
            row | {"text": " ".join(part)} for row in rows for part in np.array_split(row["text"].split(" "), PIECES)
        ]
        random.Random(0).shuffle(pieces)
        with (out / path.stem).open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            key = "row_id" if "row_id" in rows[0] else "note_id"
            writer.writerows(piece | {key: number} for number, piece in enumerate(pieces, 1))
    return out


def train(folder: Path, seed: int, **params: Any) -> Annotator:
    return Annotator.from_models({"colorer": train_model("colorer", folder, seed=seed, refit=True, **params)})


def annotate(annotator: Annotator, corpus: Path) -> Prediction:
    ids, texts, _ = read_folder(corpus / "dev")
    annotations = annotator.annotate(texts, [""] * len(texts))
    return [json.loads(line) for line in render_lines(ids, annotations)], annotations.coloring.probabilities


def colorer(corpus: Path, seed: int, **params: Any) -> Prediction:
    return annotate(train(corpus / "train", seed, **params), corpus)


def colorer_of_cut_notes(corpus: Path, seed: int) -> Prediction:
    with tempfile.TemporaryDirectory() as scratch:
        return annotate(train(cut_notes(corpus / "train", Path(scratch, "cut")), seed), corpus)


@cache
def train_on_long_admissions(seed: int) -> Annotator:
    """Made of both English corpora's `train` texts, and of as much uncoded text: most named diagnoses go unbilled."""
    with tempfile.TemporaryDirectory() as scratch:
        write_corpus(Path(scratch, "long"), LONG_NOTES)
        return train(Path(scratch, "long"), seed)


def colorer_of_long_admissions(corpus: Path, seed: int) -> Prediction:
    return annotate(train_on_long_admissions(seed), corpus)


def tf_idf(corpus: Path, _seed: int) -> Prediction:
    """Its threshold is the best one in a cross-validation on `train`."""
    (_, texts, billed), (ids, dev_texts, _) = read_folder(corpus / "train"), read_folder(corpus / "dev")
    vectorizer, known = TfidfVectorizer(sublinear_tf=True, min_df=2), billed.sum(axis=0) >= 5
    features, model = vectorizer.fit_transform(texts), OneVsRestClassifier(LogisticRegression(C=30, max_iter=1000))
    held_out = cross_val_predict(model, features, billed[:, known], method="predict_proba")
    threshold = max(
        np.arange(0.1, 0.6, 0.02), key=lambda at: f1_score(billed[:, known], held_out >= at, average="micro")
    )
    chances = np.zeros((len(ids), len(CHAPTERS)), np.float32)
    chances[:, known] = model.fit(features, billed[:, known]).predict_proba(vectorizer.transform(dev_texts))
    chapters = (np.array(CHAPTER_RANGES)[row >= threshold].tolist() for row in chances)
    return [{"note_id": note, "chapters": each} for note, each in zip(ids, chapters, strict=True)], chances


class Row(NamedTuple):
    title: str
    predict: Callable[[Path, int], Prediction]
    seeds: int = 1
    corpora: tuple[str, ...] = CORPORA


ROWS = {
    "default": Row("Default", colorer, 3),
    "cut": Row("Default, each training text cut into four notes", colorer_of_cut_notes, 3),
    "long": Row("Default, trained on long admissions", colorer_of_long_admissions, corpora=CORPORA[:2]),
    "balanced": Row("Default, `balance_strength=0.5`", partial(colorer, balance_strength=0.5)),
    "tfidf": Row("TF-IDF and logistic regression", tf_idf),
}


def main() -> None:
    corpora, wanted = corpora_folder(), sys.argv[1:] or list(ROWS)
    if unknown := set(wanted) - set(ROWS):
        sys.exit(f"There is no row {unknown.pop()!r}. The rows are {', '.join(ROWS)}.")
    score = runpy.run_path(str(corpora.parent / "score.py"))["score"]
    titles = ["Model", "Seeds", *(f"{title}, {corpus}" for title, _, corpus in COLUMNS), "Calibration error"]
    print(f"| {' | '.join(titles)} |\n|{'---|' * len(titles)}")
    for title, predict, seeds, scored in map(ROWS.get, wanted):
        figures, errors = {corpus: [] for corpus in scored}, []
        for corpus in scored:
            for seed in range(seeds):
                with threadpool_limits(1):
                    records, chances = predict(corpora / corpus, seed)
                figures[corpus].append(score(corpora / corpus / "dev", records))
                errors.append(calibration_error(chances, read_folder(corpora / corpus / "dev")[2]))
        cells = [
            f"{mean(run[name] for run in figures[corpus]):.3f}"
            if corpus in scored and (name != "word_f1" or "segments" in records[0])
            else ""
            for _, name, corpus in COLUMNS
        ]
        print(f"| {title} | {seeds} | {' | '.join(cells)} | {mean(errors):.3f} |", flush=True)


if __name__ == "__main__":
    main()
