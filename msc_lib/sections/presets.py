"""All that differs between the presets."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msc_lib.models.files import Model
from msc_lib.models.metric import Metric
from msc_lib.sections.classifier.contexts import Classifier, Examples
from msc_lib.sections.classifier.linear import LinearClassifier
from msc_lib.sections.params import SectionParams
from msc_lib.sections.table import HeaderTable


class Preset(NamedTuple):
    train: Callable[[HeaderTable, Examples, NDArray[np.bool_], SectionParams], tuple[Model, list[Metric]]]
    open: Callable[[Model], Classifier]
    trusts_table: bool  # as in `Labeler`
    sample_megabytes: float


def preset_named(name: str) -> Preset:
    """The built-in model is of the default kind. The imports are late because serving that needs no scikit-learn."""
    if name == "paper":
        from msc_lib.sections.paper.classifier import PaperClassifier, train_paper

        # It counts every 1- to 3-gram of the content, which takes memory in proportion to the sample.
        return Preset(train_paper, PaperClassifier, trusts_table=False, sample_megabytes=10)
    return Preset(_train_default, LinearClassifier, trusts_table=True, sample_megabytes=100)


def _train_default(
    table: HeaderTable, examples: Examples, rows: NDArray[np.bool_], params: SectionParams
) -> tuple[Model, list[Metric]]:
    from msc_lib.sections.classifier.training import train_linear

    return train_linear(table, examples.take(np.flatnonzero(rows).tolist()), params.seed), []
