"""The tree of a tree-augmented naive Bayes model (Friedman, Geiger and Goldszmidt, 1997)."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import xlogy

from msc_lib.text.compiled import njit

NO_PARENT = -1
Floats = NDArray[np.float64]
Lists = tuple[NDArray[np.int32], NDArray[np.int32]]  # a compressed sparse matrix's bounds and indices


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


@njit(cache=True, nogil=True)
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
