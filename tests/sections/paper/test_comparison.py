import numpy as np
import pytest
from sklearn.metrics import accuracy_score, f1_score, roc_auc_score

from msc_lib.sections.classifier.contexts import Examples
from msc_lib.sections.paper.comparison import cross_validate, model_figures
from msc_lib.sections.paper.dataset import Dataset
from msc_lib.sections.params import SectionParams
from msc_lib.sections.topics import TOPIC_NAMES


def dataset(contents, topics, **params):
    blanks, zeros = [""] * len(topics), np.zeros(len(topics), np.int16)
    return Dataset(
        Examples(["note"] * len(topics), contents, blanks, zeros, zeros, topics),
        TOPIC_NAMES,
        SectionParams("paper", **params),
    )


def test_figures_are_those_of_scikit_learn():
    rng = np.random.default_rng(0)
    truth = rng.choice(4, 500, p=[0.5, 0.3, 0.15, 0.05])
    votes = rng.integers(1, 5, (500, 4)) + 2 * np.eye(4)[truth]  # with many ties
    probabilities = votes / votes.sum(axis=1, keepdims=True)
    figures = model_figures(truth, probabilities, "abcd", "tan_header", 0)
    assert {each.name: each.value for each in figures if not each.label} == pytest.approx(
        {
            "accuracy": accuracy_score(truth, probabilities.argmax(axis=1)),
            "weighted_f1": f1_score(truth, probabilities.argmax(axis=1), average="weighted"),
            "weighted_aroc": roc_auc_score(truth, probabilities, multi_class="ovr", average="weighted"),
            "pairwise_aroc": roc_auc_score(truth, probabilities, multi_class="ovo"),
        }
    )
    intervals = {(each.name, each.label): each for each in figures if each.low is not None}
    assert all(each.low < each.value < each.high for each in intervals.values())
    recall, support = intervals["recall", "a"], (truth == 0).sum()
    binomial_width = 2 * 1.96 * np.sqrt(recall.value * (1 - recall.value) / support)
    assert recall.high - recall.low == pytest.approx(binomial_width, rel=0.15)


def test_noise_scores_at_chance_as_features_are_selected_inside_each_fold():
    rng = np.random.default_rng(0)
    contents = [" ".join(f"w{word}" for word in rng.integers(2000, size=100)) for _ in range(200)]
    data = dataset(contents, ["plan", "allergies"] * 100, content_features=100, combined_features=100, folds=5)
    accuracies = [np.mean(each.argmax(axis=1) == data.topics) for each in cross_validate(data).values()]
    assert len(accuracies) == 6
    assert max(accuracies) < 0.62


def test_a_topic_under_one_percent_becomes_other():
    data = dataset([""] * 200, ["plan"] * 197 + ["allergies"] * 2 + ["anesthesia"])
    assert [TOPIC_NAMES[topic] for topic in data.topics[-4:]] == ["plan", "allergies", "allergies", "other"]
