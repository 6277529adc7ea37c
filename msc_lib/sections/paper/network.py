"""The Bayesian network: note category -> topic -> n-grams, each of which may depend on one other n-gram too.

With those dependencies it is tree-augmented naive Bayes (Friedman, Geiger and Goldszmidt, 1997).
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import xlogy

from msc_lib.text.compiled import compiled

NO_PARENT = -1
Floats = NDArray[np.float64]
Lists = tuple[NDArray[np.int32], NDArray[np.int32]]  # a compressed sparse matrix's bounds and indices
# Added to each cell. With thousands of n-grams absent, Laplace's 1 would rule out every rare topic.
PSEUDO_COUNT = 0.01


@dataclass(frozen=True)
class Network:
    parent: NDArray[np.intp]  # of each n-gram; all NO_PARENT in naive Bayes
    presence: NDArray[np.float64]  # P(n-gram | its parent's value, topic), as 2 x n-grams x topics

    @classmethod
    def fit(cls, matrix: sparse.csr_matrix, topics: NDArray[np.intp], topic_count: int, *, tree: bool) -> "Network":
        parent = spanning_tree(conditional_information(matrix, topics)) if tree else np.full(matrix.shape[1], NO_PARENT)
        members = np.eye(topic_count)[topics]
        parents = _parent_values(matrix, parent)
        present, with_parent, both = matrix.T @ members, parents.T @ members, matrix.multiply(parents).T @ members
        hits = np.stack([present - both, both])
        trials = np.stack([members.sum(axis=0) - with_parent, with_parent])
        return cls(parent, (hits + PSEUDO_COUNT) / (trials + 2 * PSEUDO_COUNT))

    def log_likelihood(self, matrix: sparse.csr_matrix) -> NDArray[np.float64]:
        """Sections x topics: that of a section with no n-gram, corrected for those that are present."""
        absent = np.log1p(-self.presence)
        odds = np.log(self.presence) - absent
        parents = _parent_values(matrix, self.parent)
        corrections = (
            matrix @ odds[0] + parents @ (absent[1] - absent[0]) + matrix.multiply(parents) @ (odds[1] - odds[0])
        )
        return np.asarray(absent[0].sum(axis=0) + corrections)


def _parent_values(matrix: sparse.csr_matrix, parent: NDArray[np.intp]) -> sparse.csr_matrix:
    children = np.flatnonzero(parent != NO_PARENT)
    return matrix @ sparse.csr_matrix(
        (np.ones(len(children)), (parent[children], children)), (len(parent), len(parent))
    )


def log_priors(
    categories: NDArray[np.intp], topics: NDArray[np.intp], category_count: int, topic_count: int
) -> NDArray[np.float64]:
    """The log of P(topic | category). A category that training did not see gets the topics' overall shares."""
    counts = np.zeros((category_count, topic_count))
    np.add.at(counts, (categories, topics), 1)
    counts[counts.sum(axis=1) == 0] = counts.sum(axis=0)
    smoothed = counts + PSEUDO_COUNT
    with np.errstate(divide="ignore"):  # a topic with no section at all is never chosen
        return np.asarray(np.log(smoothed * counts.any(axis=0) / smoothed.sum(axis=1, keepdims=True)))


def conditional_information(matrix: sparse.csr_matrix, topics: NDArray[np.intp]) -> Floats:
    """The mutual information of each pair of binary features, given the topic, in nats."""
    upper = np.zeros((matrix.shape[1], matrix.shape[1]))
    counts = np.arange(len(topics) + 1)
    n_log_n = xlogy(counts, counts)
    for topic in np.unique(topics):
        rows = matrix[topics == topic]
        # A feature that a topic's sections never have says nothing of another there.
        features = np.flatnonzero(rows.getnnz(axis=0))
        by_row = rows[:, features].sorted_indices()
        by_column = by_row.tocsc()
        _add_topic((by_row.indptr, by_row.indices), (by_column.indptr, by_column.indices), features, n_log_n, upper)
    upper /= len(topics)
    return upper + upper.T


@compiled()
def _add_topic(by_row: Lists, by_column: Lists, features: NDArray[np.intp], n_log_n: Floats, upper: Floats) -> None:
    (row_bounds, columns), (column_bounds, rows) = by_row, by_column
    sections = len(row_bounds) - 1
    present = column_bounds[1:] - column_bounds[:-1]
    margin = n_log_n[present] + n_log_n[sections - present] - n_log_n[sections] / 2
    together = np.zeros(len(features), np.int32)
    for one in range(len(features)):
        together[:] = 0
        for row in rows[column_bounds[one] : column_bounds[one + 1]]:
            for other in columns[row_bounds[row] : row_bounds[row + 1]]:
                together[other] += 1
        sums = upper[features[one]]
        for other in range(one + 1, len(features)):
            both = together[other]
            first, second = present[one] - both, present[other] - both
            cells = n_log_n[both] + n_log_n[first] + n_log_n[second] + n_log_n[sections - both - first - second]
            sums[features[other]] += cells - margin[one] - margin[other]


def spanning_tree(weights: Floats) -> NDArray[np.intp]:
    """Each node's parent in the heaviest tree, rooted at the first.

    Prim's algorithm on the dense matrix: scipy's would sort all eight million edges of 4,000 features.
    """
    parent = np.full(len(weights), NO_PARENT, np.intp)
    best = np.full(len(weights), -np.inf)
    outside = np.ones(len(weights), np.bool_)
    node = 0
    for _ in range(len(weights) - 1):
        outside[node], best[node] = False, -np.inf
        closer = outside & (weights[node] > best)
        best[closer], parent[closer] = weights[node, closer], node
        node = int(best.argmax())
    return parent
