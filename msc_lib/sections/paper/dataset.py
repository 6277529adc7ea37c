"""Labeled sections as the paper's models see them: word 1- to 3-grams, present or absent, ranked by chi-square."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from msc_lib.sections.classifier.contexts import Examples
from msc_lib.sections.params import SectionParams

Source = Literal["header", "content", "combined"]
SOURCES: tuple[Source, ...] = ("header", "content", "combined")


@dataclass(frozen=True)
class Dataset:
    examples: Examples
    topic_names: Sequence[str]
    params: SectionParams

    @cached_property
    def topics(self) -> NDArray[np.intp]:
        """With the rare ones folded into `other`."""
        counts, fewest = Counter(self.examples.topics), self.params.rare_topic_share * len(self.examples.topics)
        index = {
            topic: self.topic_names.index(topic if count >= fewest else "other") for topic, count in counts.items()
        }
        return np.array([index[topic] for topic in self.examples.topics])

    @cached_property
    def category_names(self) -> list[str]:
        return sorted(set(self.examples.categories))

    @cached_property
    def categories(self) -> NDArray[np.intp]:
        return np.searchsorted(self.category_names, self.examples.categories)

    @cached_property
    def ngrams(self) -> dict[Source, tuple[sparse.csr_matrix, list[str]]]:
        header = count_ngrams(self.examples.headers)
        content = count_ngrams(self.examples.contents, fewest_sections=2)
        names = [*(f"header: {name}" for name in header[1]), *(f"content: {name}" for name in content[1])]
        return {
            "header": header,
            "content": content,
            "combined": (sparse.hstack([header[0], content[0]], "csr"), names),
        }

    def select(self, source: Source, rows: NDArray[np.bool_]) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        """The n-grams that these rows alone rank highest, and their chi-squares."""
        scores = chi_square(self.ngrams[source][0][rows], self.topics[rows])
        chosen = strongest(scores, getattr(self.params, f"{source}_features"))
        return chosen, scores[chosen]

    def rankings(self) -> dict[Source, list[tuple[str, float]]]:
        selections = {source: self.select(source, np.ones(len(self.topics), np.bool_)) for source in SOURCES}
        return {
            source: [
                (self.ngrams[source][1][index], round(float(score), 2)) for index, score in zip(*selection, strict=True)
            ]
            for source, selection in selections.items()
        }


def vectorizer(vocabulary: Sequence[str] | None = None) -> CountVectorizer:
    return CountVectorizer(
        token_pattern=r"[^\W_]+", ngram_range=(1, 3), binary=True, vocabulary=vocabulary, dtype=np.float32
    )


def count_ngrams(texts: Sequence[str], fewest_sections: int = 1) -> tuple[sparse.csr_matrix, list[str]]:
    """Sections x n-grams, and the n-grams."""
    counter = vectorizer()
    if not any(map(counter.build_tokenizer(), texts)):
        return sparse.csr_matrix((len(texts), 0), dtype=np.float32), []
    matrix = counter.fit_transform(texts)
    kept = np.flatnonzero(matrix.getnnz(axis=0) >= fewest_sections)
    return matrix[:, kept], counter.get_feature_names_out()[kept].tolist()


def chi_square(matrix: sparse.csr_matrix, topics: NDArray[np.intp]) -> NDArray[np.float64]:
    """Of each n-gram's table of presence by topic. scikit-learn's `chi2` leaves out the row of absences."""
    sections, sizes = len(topics), np.bincount(topics)
    members = sparse.csr_matrix((np.ones(sections), (topics, np.arange(sections))), (len(sizes), sections))
    present = members @ matrix
    total = np.asarray(present.sum(axis=0)).ravel()
    squares = present.power(2).T @ (1 / np.maximum(sizes, 1))
    spread = total * (sections - total)
    return np.asarray(sections * (sections * squares - total**2) / np.maximum(spread, 1) * (spread > 0))


def strongest(scores: NDArray[np.float64], count: int) -> NDArray[np.intp]:
    """Best first. An n-gram that says nothing of the topic is never kept."""
    order = np.argsort(-scores, kind="stable")[:count]
    return order[scores[order] > 0]
