import pytest

from msc_lib.models.gate import BASELINE, CURRENT, objections, summary
from msc_lib.models.metric import Metric


def colorer(variant, micro=0.8, macro=0.7, share=0.1, heart=0.9, support=50):
    overall = {"admission_micro_f1": micro, "admission_macro_f1": macro, "colored_share": share}
    return [
        *(Metric(name, value, variant=variant) for name, value in overall.items()),
        Metric("admission_micro_f1", 0.0, variant=variant, category="ECG"),
        Metric("f1", heart, variant=variant, label="390-459"),
        Metric("support", support, variant=variant, label="390-459"),
    ]


def judged(same_preset=True, **candidate):
    metrics = (
        colorer(None, **{"micro": 0.82, "macro": 0.72} | candidate) + colorer(CURRENT) + colorer(BASELINE, 0.5, 0.2)
    )
    return objections("colorer", metrics, margin=0.01, same_preset=same_preset)


@pytest.mark.parametrize("candidate", [{}, {"heart": 0.1, "support": 3}, {"share": 0.3, "same_preset": False}])
def test_a_better_colorer_passes(candidate):
    assert judged(**candidate) == []


@pytest.mark.parametrize(
    ("candidate", "objection"),
    [
        ({"micro": 0.805}, "micro F1 by admission is not better"),
        ({"macro": 0.69}, "macro F1 by admission is not better"),
        ({"heart": 0.4}, "collapses in 390-459 (0.90 to 0.40)"),
        ({"share": 0.25}, "leaps from 10.0% to 25.0%"),
        ({"share": 0.04}, "leaps from 10.0% to 4.0%"),
    ],
)
def test_each_rule_alone_holds_a_colorer_back(candidate, objection):
    [found] = judged(**candidate)
    assert objection in found


def test_a_first_model_must_beat_the_baseline():
    metrics = colorer(None, micro=0.5) + colorer(BASELINE, 0.5, 0.2)
    [found] = objections("colorer", metrics, margin=0.01, same_preset=False)
    assert "micro F1 by admission does not beat the baseline" in found
    assert "Its macro F1 by admission is 0.700, against 0.200 for a baseline." in summary("colorer", metrics)


@pytest.mark.parametrize(("accuracy", "honored", "passes"), [(0.9, 1.0, True), (0.9, 0.5, False), (0.7, 1.0, False)])
def test_following_a_correction_counts_as_better_unless_it_costs_too_much(accuracy, honored, passes):
    metrics = [
        Metric(name, value, variant=variant)
        for variant, figures in {None: (accuracy, honored), CURRENT: (0.9, 0.5), BASELINE: (0.2, 0)}.items()
        for name, value in (("accuracy", figures[0]), ("macro_f1", figures[0]), ("corrections_honored", figures[1]))
    ]
    assert (objections("sections", metrics, margin=0.002, same_preset=True) == []) == passes
