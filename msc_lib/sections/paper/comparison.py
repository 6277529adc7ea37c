"""The paper's Tables 3 and 4: six models, cross-validated."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.model_selection import KFold

from msc_lib.models.metric import Metric, precision_recall_f1
from msc_lib.sections.paper.dataset import SOURCES, Dataset
from msc_lib.sections.paper.network import Network, log_priors

SPLIT = "cross_validation"
_RESAMPLES = 1000
_Z = 1.96  # for a 95% interval
NETWORKS = {"naive_bayes": False, "tan": True}  # whether each has a tree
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


def model_figures(
    truth: NDArray[np.intp], probabilities: NDArray[np.float64], names: Sequence[str], variant: str, seed: int
) -> list[Metric]:
    figure = partial(Metric, split=SPLIT, variant=variant)
    count, topics = len(names), np.unique(truth)
    confusion = np.bincount(truth * count + probabilities.argmax(axis=1), minlength=count**2).reshape(count, count)
    support = confusion.sum(axis=1)
    # Resampling the sections is drawing the confusion matrix's cells.
    resampled = np.random.default_rng(seed).multinomial(len(truth), confusion.ravel() / len(truth), _RESAMPLES)
    values, samples = _rates(confusion), _rates(resampled.reshape(-1, count, count))
    figures = [
        figure("accuracy", float(confusion.trace() / len(truth))),
        figure("weighted_f1", float(np.average(values["f1"], weights=support))),
    ]
    for topic in topics:
        figures.append(figure("support", float(support[topic]), label=names[topic]))
        for name, value in values.items():
            low, high = np.percentile(samples[name][:, topic], [2.5, 97.5]).tolist()
            figures.append(figure(name, float(value[topic]), label=names[topic], low=low, high=high))
    if len(topics) == 1:  # there is nothing to rank against
        return figures

    areas, pairwise = [], []
    for topic in topics:
        scores, inside = probabilities[:, topic], truth == topic
        beaten = _share_below(scores[~inside], scores[inside])
        beating = 1 - _share_below(scores[inside], scores[~inside])
        area = float(beaten.mean())
        margin = _Z * float(np.sqrt(beaten.var() / len(beaten) + beating.var() / len(beating)))  # DeLong's
        figures.append(figure("aroc", area, label=names[topic], low=max(0, area - margin), high=min(1, area + margin)))
        areas.append(area)
        others = topics[topics != topic]
        pairwise.append(np.mean(np.bincount(truth[~inside], beating)[others] / support[others]))
    return [
        *figures,
        figure("weighted_aroc", float(np.average(areas, weights=support[topics]))),
        figure("pairwise_aroc", float(np.mean(pairwise))),  # Hand and Till's
    ]


def _rates(confusion: NDArray[np.int64]) -> dict[str, NDArray[np.float64]]:
    return precision_recall_f1(confusion.diagonal(0, -2, -1), confusion.sum(axis=-2), confusion.sum(axis=-1))


def _share_below(population: NDArray[np.float64], scores: NDArray[np.float64]) -> NDArray[np.float64]:
    """For each score, with ties counting half."""
    ascending = np.sort(population)
    return (np.searchsorted(ascending, scores, "left") + np.searchsorted(ascending, scores, "right")) / (
        2 * len(ascending)
    )
