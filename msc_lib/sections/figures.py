"""Figures that compare predicted topics with reference ones."""

import pandas as pd
from sklearn.metrics import accuracy_score, precision_recall_fscore_support

from msc_lib.models.metric import Metric


def overall_figures(truth: pd.Series, predicted: pd.Series, variant: str | None = None) -> list[Metric]:
    """The macro average is over the topics of the reference."""
    f1 = precision_recall_fscore_support(truth, predicted, labels=sorted(set(truth)), zero_division=0)[2]
    return [
        Metric("accuracy", float(accuracy_score(truth, predicted)), variant=variant),
        Metric("macro_f1", float(f1.mean()), variant=variant),
    ]


def topic_figures(truth: pd.Series, predicted: pd.Series) -> list[Metric]:
    topics = sorted(set(truth))
    columns = precision_recall_fscore_support(truth, predicted, labels=topics, zero_division=0)
    figures = [
        Metric(name, float(value), label=topic)
        for name, column in zip(("precision", "recall", "f1", "support"), columns, strict=True)
        for topic, value in zip(topics, column, strict=True)
    ]
    confusion = pd.DataFrame({"topic": truth, "given": predicted}).value_counts().sort_index().reset_index().to_numpy()
    return figures + [Metric("confusion", count, label=topic, predicted=given) for topic, given, count in confusion]
