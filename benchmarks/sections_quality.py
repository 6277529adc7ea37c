"""How right the sections are: models learn from mtsamples' `train` notes, and score.py judges them on `dev`.

The paper's six models are then cross-validated on mtsamples' gold topics, which train nothing else.
"""

import json
import runpy
from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.plain_sections import sectionizer
from benchmarks.sections_layouts import score_layouts
from benchmarks.texts import corpora_folder, corpus_texts
from benchmarks.trained import train_model
from msc_lib.annotator import Annotator
from msc_lib.models.files import Model
from msc_lib.render.jsonl import render_lines
from msc_lib.sections.classifier.contexts import UNTOLD, Examples
from msc_lib.sections.classifier.training import shipped_cues
from msc_lib.sections.headers import normalize_header
from msc_lib.sections.labeler import Labeler
from msc_lib.sections.paper.comparison import VARIANTS, compare_six_models
from msc_lib.sections.paper.dataset import Dataset
from msc_lib.sections.params import SectionParams
from msc_lib.sections.serving import builtin_labeler, open_held_out_labeler, open_labeler
from msc_lib.sections.topics import TOPIC_NAMES
from msc_lib.text.batch import TextBatch

FIGURES = ("header_f1", "topic_accuracy", "matched_as_subsection", "extra_subsections_per_header")
SIX_MODEL_FIGURES = ("accuracy", "weighted_aroc", "pairwise_aroc", "weighted_f1")
Records = list[dict[str, Any]]


class Corpus:
    def __init__(self, name: str) -> None:
        self.folder = corpora_folder() / name
        self._scorer = runpy.run_path(str(corpora_folder().parent / "score.py"))
        rows = self._scorer["read_rows"](self.folder / "NOTEEVENTS.csv.gz")
        self.ids, self.texts, self.categories = ([row[key] for row in rows] for key in ("row_id", "text", "category"))
        self.gold = self._scorer["by_note"](self.folder / "gold" / "headers.csv")

    def annotate(self, labeler: Labeler) -> Records:
        annotations = Annotator(None, labeler).annotate(self.texts, self.categories)
        return [json.loads(line) for line in render_lines(self.ids, annotations)]

    def score(self, records: Records, *, check: bool = True) -> dict[str, float]:
        return self._scorer["score"](self.folder, records, check=check)

    def accuracy_among(self, records: Records, is_wanted: Callable[[str], bool]) -> str:
        """Topic accuracy among the gold headers whose spelling is wanted, and how many of them were found."""
        right = []
        for note, text, record in zip(self.ids, self.texts, records, strict=True):
            headed = [section for section in record["sections"] if section["header_start"] is not None]
            for row in self.gold[note]:
                start, end = int(row["start"]), int(row["end"])
                found = [each for each in headed if each["header_start"] < end and start < each["header_end"]]
                if found and row["topic"] and is_wanted(normalize_header(text[start:end])):
                    right.append(found[0]["topic"] == row["topic"])
        return f"{np.mean(right):.3f} | {len(right):,}"


def print_table(columns: tuple[str, ...], rows: list[str]) -> None:
    print("", f"| {' | '.join(columns)} |", "|---" * len(columns) + "|", *(f"| {row} |" for row in rows), sep="\n")


def train(preset: str) -> Model:
    return train_model("sections", corpora_folder() / "mtsamples" / "train", preset=preset)


def print_scores(models: dict[str, Model]) -> None:
    rows = []
    with sectionizer() as sectionize:
        for name in ("mtsamples", "mimic-layouts"):
            corpus = Corpus(f"{name}/dev")
            for preset, model in models.items():
                figures = corpus.score(corpus.annotate(open_labeler(model)))
                rows.append(" | ".join([name, preset, *(f"{figures[figure]:.3f}" for figure in FIGURES)]))
            keys = ("start", "end", "header_start", "header_end", "topic")
            records = [
                {"note_id": note, "sections": [dict(zip(keys, row, strict=True), parent=None) for row in sections]}
                for note, sections in zip(corpus.ids, sectionize(corpus.texts)["sections"], strict=True)
            ]
            rows.append(f"{name} | medspaCy | {corpus.score(records, check=False)['header_f1']:.3f} | | |")
    print_table(("Corpus", "Model", *FIGURES), rows)


def print_layouts(models: dict[str, Model]) -> None:
    rows = []
    for name in ("builtin", "default"):
        labeler = open_labeler(models[name])
        for half in ("tuning", "held_out"):
            scores, flattened = score_layouts(labeler, half), score_layouts(labeler, half, line_break="  ")
            figures = (scores.header_f1, scores.topic_accuracy, scores.matched_as_subsection, flattened.header_f1)
            rows.append(" | ".join([half, name, *(f"{figure:.3f}" for figure in figures)]))
    print_table(("Layouts", "Model", *FIGURES[:3], "header_f1, line breaks lost"), rows)


def print_unseen(name: str, model: Model) -> None:
    corpus, labeler = Corpus("mtsamples/dev"), open_labeler(model)
    served, held_out = corpus.annotate(labeler), corpus.annotate(open_held_out_labeler(model))
    texts = corpus_texts(corpora_folder() / "mtsamples" / "train")
    in_training = set(labeler.label(TextBatch(texts), [""] * len(texts)).headers)
    in_table = set(labeler.lexicon.headers)
    taught = in_table | set(shipped_cues())
    rows = [
        f"All, each held out from the table | {corpus.accuracy_among(held_out, lambda _: True)}",
        f"In no training note | {corpus.accuracy_among(served, lambda header: header not in in_training)}",
        f"Not in the table | {corpus.accuracy_among(served, lambda header: header not in in_table)}",
        f"In neither the table nor the cues | {corpus.accuracy_among(served, lambda header: header not in taught)}",
    ]
    print_table((f"Unseen headers of mtsamples, {name}", "topic_accuracy", "Headers"), rows)


def gold_examples() -> Examples:
    rows = []
    for corpus in (Corpus("mtsamples/train"), Corpus("mtsamples/dev")):
        for note, text, category in zip(corpus.ids, corpus.texts, corpus.categories, strict=True):
            spans = sorted((int(row["start"]), int(row["end"]), row["topic"]) for row in corpus.gold[note])
            stops = [*(start for start, _, _ in spans), len(text)][1:]
            rows += [
                (normalize_header(text[start:end]), text[end:stop], category, topic)
                for (start, end, topic), stop in zip(spans, stops, strict=True)
                if topic
            ]
    headers, contents, categories, topics = zip(*rows, strict=True)
    untold = np.full(len(rows), UNTOLD, np.int16)
    return Examples(headers, contents, categories, untold, untold, topics)


def print_six_models() -> None:
    examples = gold_examples()
    metrics = compare_six_models(Dataset(examples, TOPIC_NAMES, SectionParams(preset="paper")))
    values = {(metric.variant, metric.name): metric.value for metric in metrics if metric.label is None}
    rows = [" | ".join([each, *(f"{values[each, name]:.4f}" for name in SIX_MODEL_FIGURES)]) for each in VARIANTS]
    print_table((f"Cross-validated on {len(examples.topics):,} gold sections", *SIX_MODEL_FIGURES), rows)


def main() -> None:
    models = {"builtin": builtin_labeler()} | {preset: train(preset) for preset in ("default", "paper")}
    print_scores(models)
    print_layouts(models)
    for name in ("default", "builtin"):
        print_unseen(name, models[name])
    print_six_models()


if __name__ == "__main__":
    main()
