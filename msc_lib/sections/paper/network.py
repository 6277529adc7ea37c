"""The Bayesian network: note category -> topic -> n-grams, each of which may depend on one other n-gram too."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from msc_lib.sections.paper.tree import NO_PARENT, conditional_information, spanning_tree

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
