"""The parameters of training a colorer."""

from dataclasses import dataclass, fields, replace
from typing import Literal

from msc_lib.coloring.presets import PRESETS, Preset, Schedule
from msc_lib.models.parameters import parameter, refuse_unused

_DEFAULT, _PAPER = PRESETS["default"].schedule, PRESETS["paper"].schedule
_FEWEST_EPOCHS = 3


def _by_preset(name: str) -> str:
    return f"Empty: {getattr(_DEFAULT, name):,}, or {getattr(_PAPER, name):,} for the paper."


@dataclass(frozen=True)
class ColorerParams:
    preset: Literal["default", "paper"] = parameter(
        "default", "default: word evidence, pooled over each admission. paper: Alkhairy's two GRUs and median."
    )
    seed: int = parameter(0, "Seeds the first weights and the order of the batches.", ge=0, le=2**32 - 1)
    device: Literal["auto", "cpu", "cuda"] = parameter(
        "auto", "Where to train. auto: CUDA when it is there. cuda: fail when it is not."
    )
    refit: bool = parameter(False, "End by training on all three splits, for as many epochs as the first model had.")
    training_tokens: int | None = parameter(
        None, f"Tokens to learn from, as a random sample of patients. {_by_preset('training_tokens')}", ge=1000
    )
    max_epochs: int | None = parameter(
        None,
        f"The most epochs to train for. Empty: {_DEFAULT.max_epochs}, falling to {_FEWEST_EPOCHS} as the "
        f"sample grows, or {_PAPER.max_epochs} for the paper.",
        ge=1,
    )
    patience: int | None = parameter(
        None,
        "Stop after this many epochs with no better validation loss, and keep the best one. "
        f"Empty: keep the last one, or {_PAPER.patience} for the paper.",
        ge=1,
    )
    balance_strength: float | None = parameter(
        None, "0 draws notes as they come, 1 evens the chapters out. Empty: 0.", ge=0, le=1
    )
    balance_multiplier: float = parameter(
        5.0, "Balancing aims each chapter at this many times the commonest one's count.", ge=1, le=100
    )
    test_megabytes: float = parameter(1000.0, "The most test text to evaluate on.", ge=0.01)
    word_vectors: str | None = parameter(
        None,
        "a 200-wide word2vec file (.bin is binary, anything else text; either may be .gz), as a path "
        "or a key in the object store. Empty: train the vectors on the notes.",
        preset="paper",
    )
    word_lists: bool = parameter(
        True, "start the vectors and the weights from each chapter's built-in word lists.", preset="paper"
    )
    calibrate: bool = parameter(
        True,
        "give each chapter its own offset and threshold for a note's median. Off: predict a chapter from 0.5.",
        preset="paper",
    )
    embedding_tokens: int = parameter(
        30_000_000, "tokens that word2vec reads, over all passes.", ge=1000, preset="paper"
    )
    vocabulary_size: int = parameter(100_000, "how many of the commonest words get a vector.", ge=10, preset="paper")
    batch_size: int = parameter(256, "the most notes in a batch.", ge=1, preset="paper")
    batches_per_epoch: int = parameter(300, "the most batches in an epoch.", ge=1, preset="paper")
    learning_rate: float = parameter(0.001, "AMSGrad's learning rate.", ge=1e-6, le=1, preset="paper")

    def __post_init__(self) -> None:
        refuse_unused(self)

    @property
    def design(self) -> Preset:
        return PRESETS[self.preset]

    @property
    def schedule(self) -> Schedule:
        """The preset's, with the values that were given in place of its own."""
        given = {each.name: value for each in fields(Schedule) if (value := getattr(self, each.name)) is not None}
        return replace(self.design.schedule, **given)

    def epochs_for(self, tokens: int) -> int:
        """`max_epochs`, for a training sample of this size."""
        most, enough_tokens = self.schedule.max_epochs, self.design.enough_tokens
        if self.max_epochs or enough_tokens is None:
            return most
        return min(most, max(_FEWEST_EPOCHS, round(enough_tokens / tokens)))
