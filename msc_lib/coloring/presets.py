"""The two colorers that can be trained, and all that differs between them. No other module asks which one it has.

DAG files import this table, and serving must not import torch, so each function imports its own code when called.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import torch

    from msc_lib.coloring.bags import Bags
    from msc_lib.coloring.learner import Learner
    from msc_lib.coloring.mentions import LearnedLayer
    from msc_lib.coloring.paper.vectors import WordVectors
    from msc_lib.coloring.params import ColorerParams
    from msc_lib.models.files import Model


@dataclass(frozen=True)
class Schedule:
    """The parameters whose default depends on the preset."""

    training_tokens: int
    max_epochs: int
    patience: int | None
    balance_strength: float


@dataclass(frozen=True)
class Preset:
    schedule: Schedule
    enough_tokens: int | None  # over all epochs: a large sample gets only as many epochs as it takes to read these
    drops_stop_words: bool  # and numbers
    pools_admissions: bool  # whether a training example is an admission, or else one note
    has_word_vectors: bool
    uses_vocabulary: bool  # whether it serves on top of the built-in vocabulary, or alone
    new_learner: Callable[["Bags", "ColorerParams", "torch.device", "WordVectors | None"], "Learner"]
    open_layer: Callable[["Model"], "LearnedLayer"]


def _default_learner(
    bags: "Bags", _params: "ColorerParams", device: "torch.device", _: "WordVectors | None"
) -> "Learner":
    from msc_lib.coloring.evidence.training import prepare_learner

    return prepare_learner(bags, device)


def _default_layer(model: "Model") -> "LearnedLayer":
    from msc_lib.coloring.evidence.serving import EvidenceLayer

    return EvidenceLayer(model)


def _paper_learner(
    bags: "Bags", params: "ColorerParams", device: "torch.device", vectors: "WordVectors | None"
) -> "Learner":
    from msc_lib.coloring.paper.training import PaperLearner

    assert vectors is not None
    return PaperLearner(bags, params, device, vectors)


def _paper_layer(model: "Model") -> "LearnedLayer":
    from msc_lib.coloring.paper.serving import PaperLayer

    return PaperLayer(model)


PRESETS: dict[str, Preset] = {
    "default": Preset(
        Schedule(training_tokens=20_000_000, max_epochs=10, patience=None, balance_strength=0.0),
        enough_tokens=10_000_000,
        drops_stop_words=False,
        pools_admissions=True,
        has_word_vectors=False,
        uses_vocabulary=True,
        new_learner=_default_learner,
        open_layer=_default_layer,
    ),
    "paper": Preset(
        Schedule(training_tokens=40_000_000, max_epochs=100, patience=5, balance_strength=0.0),
        enough_tokens=None,
        drops_stop_words=True,
        pools_admissions=False,
        has_word_vectors=True,
        uses_vocabulary=False,
        new_learner=_paper_learner,
        open_layer=_paper_layer,
    ),
}
