"""Trains the default model: the header's weights on the table and cues, the context's on the site's sections."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.svm import LinearSVC

from msc_lib.models.files import Model
from msc_lib.sections.contexts import Contexts
from msc_lib.sections.examples import Examples, shipped_examples
from msc_lib.sections.features import Features, context_features, header_features
from msc_lib.sections.held_out import Scorer, fold_of, held_out_tensors
from msc_lib.sections.linear import Linear
from msc_lib.sections.scanning import kinds_of
from msc_lib.sections.serving import stored_model
from msc_lib.sections.table import HeaderTable, shipped_cues
from msc_lib.text.batch import TextBatch

# These turn margins into log-odds.
HEADER_SCALE = 3.0
CONTEXT_SCALE = 2.2
_WEIGHT_OF_SHIPPED_EXAMPLE = 2.0


def train_linear(table: HeaderTable, examples: Examples | None, seed: int) -> Model:
    topics = table.topics
    taught = shipped_cues() | {header: entry.topics for header, entry in table.entries.items() if entry.topics}
    pairs = [(header, topic, choices) for header, choices in taught.items() for topic in choices]
    headers = [header for header, _, _ in pairs]
    labels = np.array([topics.index(topic) for _, topic, _ in pairs])
    # A header with several topics gives half of its weight to the usual one.
    weights = np.array([(1 / len(choices) + (topic == choices[0])) / 2 for _, topic, choices in pairs])
    # How many ways there are to spell a topic says little of how common it is.
    spellings = np.bincount(labels, weights)[labels]
    weights *= np.sqrt(spellings.mean() / spellings)
    features, folds = header_features(headers), fold_of(headers)

    def fit_headers(rows: NDArray[np.bool_]) -> Linear:
        part = Features(features.buckets[rows], features.values[rows])
        return _fit(part, labels[rows], weights[rows], len(topics), HEADER_SCALE, seed)

    def train_without(fold: int) -> Scorer:
        linear = fit_headers(folds != fold)
        return lambda unseen: linear.scores(header_features(unseen))

    parts = {"header": fit_headers(np.ones(len(headers), np.bool_)), "context": _fit_contexts(examples, topics, seed)}
    tensors = {f"{part}.{name}": tensor for part, linear in parts.items() for name, tensor in linear.tensors.items()}
    return stored_model("default", table, {}, tensors | held_out_tensors(list(dict.fromkeys(headers)), train_without))


def _fit_contexts(site: Examples | None, topics: Sequence[str], seed: int) -> Linear:
    site = site or Examples([], [], [], np.empty(0, np.int16), np.empty(0, np.int16), [])
    shipped = shipped_examples()
    batch = TextBatch([*site.contents, *shipped.contents])
    contexts = Contexts(
        kinds_of(batch.code_points),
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
