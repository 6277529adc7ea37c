"""Coloring and one epoch with both presets, beside plain PyTorch: one core, the same notes, best of a few rounds.

Every row counts the baseline's tokens (no stop words or numbers), though the default model reads those too.
training_speed.py times a whole training.
"""

import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from benchmarks.gpu import paper_learner
from benchmarks.plain_colorer import PlainColorer, plain_tokens
from benchmarks.texts import corpora_folder, varied_texts
from msc_lib.coloring.bags import Bags
from msc_lib.coloring.evidence.training import prepare_learner
from msc_lib.coloring.learner import Learner
from msc_lib.coloring.params import ColorerParams
from msc_lib.coloring.serving import Colorer, open_colorer
from msc_lib.coloring.trainer import train_batches
from msc_lib.models.files import Model
from msc_lib.sources.file_source import FileSource
from msc_lib.sources.source import BATCH_BYTES
from msc_lib.steps.colorer.preprocess import preprocess
from msc_lib.steps.colorer.sample import read_bags
from msc_lib.steps.training.extraction import extract_notes
from msc_lib.store.object_store import FolderStore
from msc_lib.store.workspace import Workspace
from msc_lib.text.batch import TextBatch
from msc_lib.text.patients import SPLITS

CODED_CORPORA = ("pubmed-diseases", "codiesp-en")
NOTES_A_BATCH = BATCH_BYTES // 1800  # as annotation reads them
NOTES = 2 * NOTES_A_BATCH
ROUNDS = 3
CPU = torch.device("cpu")


def best_seconds(works: dict[str, Callable[[], object]]) -> dict[str, float]:
    """The works take turns, so that a busy moment costs each alike. The first round also compiles."""
    seconds = dict.fromkeys(works, float("inf"))
    for _ in range(ROUNDS):
        for name, work in works.items():
            started = time.process_time()
            work()
            seconds[name] = min(seconds[name], time.process_time() - started)
    return seconds


def coded_bags() -> dict[str, Bags]:
    with tempfile.TemporaryDirectory() as scratch:
        work = Workspace(FolderStore(Path(scratch)), "work")
        extract_notes(FileSource([corpora_folder() / name / "train" for name in CODED_CORPORA]), work, "colorer", {})
        bags = {}
        for params in (ColorerParams(refit=True), ColorerParams(preset="paper", refit=True)):
            preprocess(work, params)
            bags[params.preset] = read_bags(work, params, SPLITS)
        return bags


def plain_epoch(bags: Bags) -> Callable[[], None]:
    plain, spellings = PlainColorer(bags.words.strings), bags.words.strings
    notes = [[(spellings[word], 0, 0) for word in note] for note in np.split(bags.word, bags.bounds[1:-1])]
    batches = [(rows, torch.from_numpy(bags.targets[batch]).float()) for batch, rows in plain.batches(notes)]

    def epoch() -> None:
        for rows, targets in batches:
            plain.train_step(rows, targets)

    return epoch


def our_epoch(learner: Learner, draw_batches: Callable[[], Sequence[np.ndarray]]) -> Callable[[], float]:
    """A first epoch, with fresh batches as in the trainer."""
    return lambda: train_batches(learner, draw_batches(), 0, ColorerParams().schedule.max_epochs)


def color_all(colorer: Colorer, texts: Sequence[str]) -> None:
    for start in range(0, len(texts), NOTES_A_BATCH):
        colorer.color(TextBatch(texts[start : start + NOTES_A_BATCH]))


def largest_difference(plain: PlainColorer, colorer: Colorer, texts: Sequence[str]) -> float:
    """One note at a time, since the baseline lets padding into its results."""
    expected = np.array([probabilities for probabilities, _ in plain.color(texts, batch_size=1)])
    return float(np.abs(colorer.color(TextBatch(texts)).probabilities - expected).max())


def print_rows(work: str, tokens: int, seconds: dict[str, float]) -> None:
    baseline = tokens / seconds["plain"]
    for name in [name for name in seconds if name != "plain"]:
        rate = tokens / seconds[name]
        print(f"| {work}, {name} | {baseline:,.0f} | {rate:,.0f} | {rate / baseline:.1f}× |")


def main() -> None:
    torch.set_num_threads(1)
    threadpool_limits(1)
    torch.manual_seed(0)
    rng, bags, params = np.random.default_rng(0), coded_bags(), ColorerParams()
    paper = paper_learner(bags["paper"], CPU, word_lists=False, calibrate=False)
    # Large random weights color many short segments, which is the most work that a trained network could give.
    untrained = {name: each * 4 if each.dtype.kind == "f" else each for name, each in paper.to_tensors().items()}
    untrained["phrase_output.bias"][:] = 0
    paper_model = Model({"preset": "paper", **paper.calibrate(bags["paper"])}, untrained)
    default = prepare_learner(bags["default"], CPU)

    print("| Work | Plain PyTorch, tokens/s | msc, tokens/s | Ratio |\n|---|---|---|---|")
    notes = len(bags["paper"])  # each once: the paper's own draw repeats notes, and runs a repeated one only once
    epochs = {
        "plain": plain_epoch(bags["paper"]),
        "default model": our_epoch(default, partial(default.batches, np.ones(len(bags["default"])), rng)),
        "`preset=paper`": our_epoch(
            paper, lambda: np.array_split(rng.permutation(notes), -(-notes // params.batch_size))
        ),
    }
    print_rows("One epoch alone", len(bags["paper"].word), best_seconds(epochs))

    default.network.eval()
    with torch.no_grad():
        default_model = Model({"preset": "default", **default.calibrate(bags["default"])}, default.to_tensors())
    texts, plain = list(varied_texts(NOTES)), PlainColorer.from_model(paper_model)
    colorings = {
        "plain": partial(plain.color, texts),
        "default model": partial(color_all, open_colorer(default_model), texts),
        "`preset=paper`": partial(color_all, open_colorer(paper_model), texts),
    }
    print_rows("Coloring", sum(len(plain_tokens(text)) for text in texts), best_seconds(colorings))
    difference = largest_difference(plain, open_colorer(paper_model), texts[:100])
    print(f"\nThe paper's probabilities differ from the baseline's by at most {difference:.1e}.")


if __name__ == "__main__":
    main()
