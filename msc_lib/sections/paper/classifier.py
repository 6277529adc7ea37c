"""Serves the paper's best model: TAN on the header, with the note's category."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from msc_lib.models.files import Model
from msc_lib.sections.contexts import Contexts
from msc_lib.sections.paper.network import Network
from msc_lib.sections.paper.ngrams import vectorizer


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
