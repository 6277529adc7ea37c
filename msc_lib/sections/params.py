"""The parameters of training a section labeler."""

from dataclasses import dataclass
from typing import Literal

from msc_lib.models.parameters import parameter, refuse_unused


@dataclass(frozen=True)
class SectionParams:
    preset: Literal["default", "paper"] = parameter(
        "default", "default: the header table, then linear models. paper: Haug et al.'s TAN on the header."
    )
    seed: int = parameter(0, "Seeds the solver and the cross-validation folds.", ge=0, le=2**32 - 1)
    refit: bool = parameter(False, "End by training on every note, the test split included.")
    sample_megabytes: float | None = parameter(
        None, "Text to learn from, as a random sample of patients. Empty: 100, or 10 for the paper.", ge=0.01, le=200
    )
    header_features: int = parameter(800, "header n-grams kept by chi-square.", ge=1, le=8000, preset="paper")
    content_features: int = parameter(4000, "content n-grams kept by chi-square.", ge=1, le=8000, preset="paper")
    combined_features: int = parameter(
        3000, "header and content n-grams kept by chi-square.", ge=1, le=8000, preset="paper"
    )
    rare_topic_share: float = parameter(0.01, "topics rarer than this become `other`.", ge=0, le=0.5, preset="paper")
    folds: int = parameter(10, "folds of the six models' cross-validation.", ge=2, le=20, preset="paper")

    def __post_init__(self) -> None:
        refuse_unused(self)
