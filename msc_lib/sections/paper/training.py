"""Trains the model that `preset=paper` serves."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from msc_lib.models.files import Model
from msc_lib.sections.held_out import Scorer, fold_of, held_out_tensors
from msc_lib.sections.paper.classifier import HeaderNetwork
from msc_lib.sections.paper.dataset import Dataset
from msc_lib.sections.paper.network import Network, log_priors
from msc_lib.sections.serving import stored_model
from msc_lib.sections.table import HeaderTable


def train_paper(table: HeaderTable, data: Dataset, rows: NDArray[np.bool_]) -> Model:
    """Learns from the `rows` of `data`."""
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
    return stored_model(
        "paper", table, config, tensors | held_out_tensors(sorted(set(data.examples.headers)), train_without)
    )
