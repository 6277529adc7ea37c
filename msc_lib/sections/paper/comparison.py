"""The paper's Tables 3 and 4: six models, cross-validated."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.model_selection import KFold

from msc_lib.models.metric import Metric
from msc_lib.sections.paper.dataset import SOURCES, Dataset
from msc_lib.sections.paper.figures import model_figures
from msc_lib.sections.paper.network import Network, log_priors

NETWORKS = {"naive_bayes": False, "tan": True}
VARIANTS = tuple(f"{network}_{source}" for network in NETWORKS for source in SOURCES)


def compare_six_models(data: Dataset) -> list[Metric]:
    return [
        figure
        for variant, probabilities in cross_validate(data).items()
        for figure in model_figures(data.topics, probabilities, data.topic_names, variant, data.params.seed)
    ]


def cross_validate(data: Dataset) -> dict[str, NDArray[np.float64]]:
    """For each variant, sections x topics: the probabilities given by the model that was not trained on the section."""
    sections, topic_count = len(data.topics), len(data.topic_names)
    probabilities = {variant: np.empty((sections, topic_count)) for variant in VARIANTS}
    for _, test in KFold(data.params.folds, shuffle=True, random_state=data.params.seed).split(data.topics):
        train = ~np.isin(np.arange(sections), test)
        by_category = log_priors(data.categories[train], data.topics[train], len(data.category_names), topic_count)
        priors = by_category[data.categories[test]]
        for source in SOURCES:
            matrix = data.ngrams[source][0][:, data.select(source, train)[0]]
            for name, tree in NETWORKS.items():
                network = Network.fit(matrix[train], data.topics[train], topic_count, tree=tree)
                probabilities[f"{name}_{source}"][test] = softmax(priors + network.log_likelihood(matrix[test]), axis=1)
    return probabilities
