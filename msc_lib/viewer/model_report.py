"""Which of a model's figures its page shows, and in which plot."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from msc_lib.models.gate import BASELINE
from msc_lib.models.metric import Metric
from msc_lib.viewer import plots

_HEADLINES = {
    "admission_micro_f1": "Micro F1 by admission",
    "micro_f1": "Micro F1 by note",
    "micro_precision": "Precision",
    "micro_recall": "Recall",
    "accuracy": "Accuracy",
    "macro_f1": "Macro F1",
    "macro_auc": "Macro AUC",
    "word_f1": "Word F1",
    "colored_share": "Share colored",
    "calibration_error": "Calibration error",
}
_DIMENSIONS = ("label", "predicted", "category", "step")
_COMPARED = {"accuracy": "Accuracy", "weighted_f1": "Weighted F1", "weighted_aroc": "Weighted AROC"}
_NETWORKS = {"naive_bayes": "Naive Bayes", "tan": "Bayesian network (TAN)"}
_SOURCES = {"header": "header", "content": "content", "combined": "header and content"}


@dataclass(frozen=True)
class Report:
    headlines: list[tuple[str, Metric, Metric | None]]  # title, figure and baseline
    loss: plots.Curves | None
    f1_by_label: plots.Bars | None
    f1_by_category: plots.Bars | None
    balancing: plots.Bars | None
    confusions: plots.Confusions | None
    six_models: dict[str, dict[str, float]]  # the section paper's comparison: by model, and then by figure


def report(metrics: Sequence[Metric]) -> Report:
    def select(name: str, by: Sequence[str] = (), split: str = "test", variant: str | None = None) -> list[Metric]:
        """The figures that have exactly the dimensions `by`."""
        return [
            metric
            for metric in metrics
            if (metric.name, metric.split, metric.variant) == (name, split, variant)
            and all((getattr(metric, each) is not None) == (each in by) for each in _DIMENSIONS)
        ]

    def series(name: str, by: str, split: str = "test", variant: str | None = None) -> dict[Any, float]:
        return {getattr(metric, by): metric.value for metric in select(name, [by], split, variant)}

    def compared(variant: str) -> dict[str, float]:
        return {
            title: metric.value
            for name, title in _COMPARED.items()
            for metric in select(name, split="cross_validation", variant=variant)
        }

    # The F1 of a label that the test split lacks is no result, and would be drawn as a failure.
    support = series("support", "label")
    tested = {label: f1 for label, f1 in series("f1", "label").items() if support.get(label) != 0}
    confused = select("confusion", ["label", "predicted"])
    return Report(
        headlines=[
            (title, metric, next(iter(select(name, variant=BASELINE)), None))
            for name, title in _HEADLINES.items()
            for metric in select(name)
        ],
        loss=plots.curves(
            {"Training": series("loss", "step", "train"), "Validation": series("loss", "step", "validation")}
        ),
        f1_by_label=plots.bars({"F1": tested}, highest=1),
        f1_by_category=plots.bars(
            {"Model": series("micro_f1", "category"), "Baseline": series("micro_f1", "category", variant=BASELINE)},
            highest=1,
        ),
        balancing=plots.bars(
            {
                "Before": series("chapter_count_before", "label", "train"),
                "After": series("chapter_count_after", "label", "train"),
            }
        ),
        confusions=plots.confusions({(str(each.label), str(each.predicted)): each.value for each in confused}),
        six_models={
            f"{network_title}, on the {source_title}": figures
            for network, network_title in _NETWORKS.items()
            for source, source_title in _SOURCES.items()
            if (figures := compared(f"{network}_{source}"))
        },
    )
