"""Trains the default classifier: the header model on the table and cues, the context model on example sections.

`python -m msc_lib.sections.classifier.training` rebuilds the built-in weights, after a change to any of the TOML files.
"""

import gzip
import tomllib
from collections import Counter
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.svm import LinearSVC

from msc_lib.models.files import WEIGHTS_FILE, Model
from msc_lib.sections.classifier.contexts import EDGE, UNTOLD, Contexts, Examples
from msc_lib.sections.classifier.held_out import Scorer, fold_of, held_out_tensors
from msc_lib.sections.classifier.linear import BUILTIN_WEIGHTS, Features, Linear, context_features, header_features
from msc_lib.sections.table import HeaderTable, spellings
from msc_lib.sections.topics import TOPIC_NAMES
from msc_lib.text.batch import TextBatch
from msc_lib.text.characters import Text

# These turn margins into log-odds.
HEADER_SCALE = 3.0
CONTEXT_SCALE = 2.2
WEIGHT_STEP = 1 / 32  # the built-in weights are rounded to this, in log-odds, so that they compress well
_WEIGHT_OF_SHIPPED_EXAMPLE = 2.0
_MOST_PER_TOPIC_AND_CATEGORY = 500  # more sections of a common topic teach little, and drown the rare topics


def train_linear(table: HeaderTable, examples: Examples, seed: int) -> Model:
    topics = table.topics
    taught = shipped_cues() | {header: entry.topics for header, entry in table.entries.items() if entry.topics}
    pairs = [(header, topic, choices) for header, choices in taught.items() for topic in choices]
    headers = [header for header, _, _ in pairs]
    labels = np.array([topics.index(topic) for _, topic, _ in pairs])
    # A header with several topics gives half of its weight to the usual one.
    weights = np.array([(1 / len(choices) + (topic == choices[0])) / 2 for _, topic, choices in pairs])
    # How many ways there are to spell a topic says little of how common it is.
    of_topic = np.bincount(labels, weights)[labels]
    weights *= np.sqrt(of_topic.mean() / of_topic)
    features, folds = header_features(headers), fold_of(headers)

    def fit_headers(rows: NDArray[np.bool_]) -> Linear:
        part = Features(features.buckets[rows], features.values[rows])
        return _fit(part, labels[rows], weights[rows], len(topics), HEADER_SCALE, seed)

    def train_without(fold: int) -> Scorer:
        linear = fit_headers(folds != fold)
        return lambda unseen: linear.scores(header_features(unseen))

    parts = {"header": fit_headers(np.ones(len(headers), np.bool_)), "context": _fit_contexts(examples, topics, seed)}
    tensors = {f"{part}.{name}": tensor for part, linear in parts.items() for name, tensor in linear.tensors.items()}
    return Model({}, tensors | held_out_tensors(list(dict.fromkeys(headers)), train_without))


def _fit_contexts(site: Examples, topics: Sequence[str], seed: int) -> Linear:
    site, shipped = _first_of_each_kind(site), _shipped_examples()
    batch = TextBatch([*site.contents, *shipped.contents])
    contexts = Contexts(
        Text.of(batch.code_points),
        batch.bounds[:-1],
        batch.bounds[1:],
        [*site.categories, *shipped.categories],
        np.concatenate([site.before, shipped.before]),
        np.concatenate([site.after, shipped.after]),
    )
    labels = np.array([topics.index(topic) for topic in (*site.topics, *shipped.topics)])
    weights = np.repeat([1.0, _WEIGHT_OF_SHIPPED_EXAMPLE], [len(site.topics), len(shipped.topics)])
    return _fit(context_features(contexts), labels, weights, len(topics), CONTEXT_SCALE, seed)


def _fit(
    features: Features, labels: NDArray[np.int64], weights: NDArray[np.float64], topics: int, scale: float, seed: int
) -> Linear:
    rows, columns = np.nonzero(features.values)
    buckets, column = np.unique(features.buckets[rows, columns], return_inverse=True)
    matrix = sparse.csr_matrix(
        (features.values[rows, columns], (rows, column)), (len(labels), len(buckets)), np.float64
    )
    svm = LinearSVC(C=1.0, dual=True, tol=0.1, random_state=seed).fit(matrix, labels, weights)
    # A topic with no example scores as one that the text speaks against.
    coefficients, bias = np.zeros((len(buckets), topics)), np.full(topics, -1.0)
    coefficients[:, svm.classes_], bias[svm.classes_] = svm.coef_.T, svm.intercept_
    return Linear(buckets, scale * coefficients, scale * bias)


def _first_of_each_kind(examples: Examples) -> Examples:
    seen: Counter[tuple[str, str]] = Counter()
    rows = []
    for row, kind in enumerate(zip(examples.topics, examples.categories, strict=True)):
        seen[kind] += 1
        if seen[kind] <= _MOST_PER_TOPIC_AND_CATEGORY:
            rows.append(row)
    return examples.take(rows)


def _shipped(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(name).read_text("utf-8"))


def shipped_cues() -> dict[str, tuple[str, ...]]:
    """Phrases that only teach the header model, with their topics."""
    groups = _shipped("header_cues.toml")
    return {cue: tuple(topics.split()) for topics, patterns in groups.items() for cue in spellings(patterns)}


def _shipped_examples() -> Examples:
    """Each twice: in its place in its note, and as mere content."""
    rows = []
    for note in _shipped("example_notes.toml")["note"]:
        order = [EDGE, *(TOPIC_NAMES.index(topic) for topic, _ in note["sections"]), EDGE]
        for before, (topic, content), after in zip(order, note["sections"], order[2:], strict=False):
            rows += [(content, note["category"], before, after, topic), (content, "", UNTOLD, UNTOLD, topic)]
    contents, categories, befores, afters, topics = zip(*rows, strict=True)
    return Examples(
        [""] * len(rows), contents, categories, np.array(befores, np.int16), np.array(afters, np.int16), topics
    )


def train_builtin() -> Model:
    """From the shipped table, cues and example notes alone."""
    tensors = train_linear(HeaderTable.shipped(), _shipped_examples().take([]), seed=0).tensors
    for name, tensor in tensors.items():
        if tensor.dtype == np.float16:
            tensors[name] = np.round(tensor / WEIGHT_STEP) * WEIGHT_STEP + 0  # adding 0 turns -0.0 into 0.0
    return Model({}, tensors)


if __name__ == "__main__":
    BUILTIN_WEIGHTS.write_bytes(gzip.compress(train_builtin().to_files()[WEIGHTS_FILE], mtime=0))
