"""Trains and serves the paper's best model: TAN on the header, with the note's category."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msc_lib.models.files import Model
from msc_lib.models.metric import Metric
from msc_lib.sections.classifier.contexts import Contexts, Examples
from msc_lib.sections.classifier.held_out import Scorer, fold_of, held_out_tensors
from msc_lib.sections.paper.comparison import compare_six_models
from msc_lib.sections.paper.dataset import Dataset, vectorizer
from msc_lib.sections.paper.network import Network, log_priors
from msc_lib.sections.params import SectionParams
from msc_lib.sections.table import HeaderTable


class HeaderNetwork:
    def __init__(self, ngrams: Sequence[str], network: Network) -> None:
        self.ngrams, self.network = ngrams, network

    def scores(self, headers: Sequence[str]) -> NDArray[np.float32]:
        if not self.ngrams or not headers:
            return np.zeros((len(headers), self.network.presence.shape[2]), np.float32)
        return self.network.log_likelihood(vectorizer(self.ngrams).transform(headers)).astype(np.float32)


class PaperClassifier:
    def __init__(self, model: Model) -> None:
        network = Network(model.tensors["parent"], model.tensors["presence"])
        self._network = HeaderNetwork(model.config["ngrams"], network)
        self._rows = {category: index for index, category in enumerate(model.config["categories"])}
        self._log_priors: NDArray[np.float32] = model.tensors["log_priors"]  # the last row is for any other category

    def header_scores(self, headers: Sequence[str]) -> NDArray[np.float32]:
        return self._network.scores(headers)

    def context_scores(self, contexts: Contexts) -> NDArray[np.float32]:
        return self._log_priors[[self._rows.get(category, -1) for category in contexts.categories]]


def train_paper(
    table: HeaderTable, examples: Examples, rows: NDArray[np.bool_], params: SectionParams
) -> tuple[Model, list[Metric]]:
    """Learns from the `rows` of the examples, and cross-validates the six models on them all."""
    data = Dataset(examples, table.topics, params)
    matrix, names = data.ngrams["header"]
    folds = fold_of(data.examples.headers)

    def fit(among: NDArray[np.bool_]) -> HeaderNetwork:
        chosen, _ = data.select("header", among)
        network = Network.fit(matrix[among][:, chosen], data.topics[among], len(table.topics), tree=True)
        return HeaderNetwork([names[index] for index in chosen], network)

    def train_without(fold: int) -> Scorer:
        return fit(rows & (folds != fold)).scores

    served = fit(rows)
    priors = log_priors(data.categories[rows], data.topics[rows], len(data.category_names) + 1, len(table.topics))
    config = {"ngrams": served.ngrams, "categories": data.category_names, "chi_square": data.rankings()}
    tensors: dict[str, NDArray[Any]] = {
        "parent": served.network.parent,
        "presence": served.network.presence,
        "log_priors": priors.astype(np.float32),
    }
    tensors |= held_out_tensors(sorted(set(examples.headers)), train_without)
    return Model(config, tensors), compare_six_models(data)
