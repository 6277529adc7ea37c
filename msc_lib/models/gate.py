"""Whether a candidate should replace the current model, judged from their figures on the same held-out patients."""

from collections.abc import Sequence

from msc_lib.models.files import Kind
from msc_lib.models.metric import Metric

BASELINE = "baseline"
CURRENT = "current"
# The colorer is judged by admission, since that is what is billed. By note, a model that rightly finds only heart
# disease in an ECG report would lose to one that guesses every common chapter.
_DECIDING: dict[Kind, tuple[str, ...]] = {
    "colorer": ("admission_micro_f1", "admission_macro_f1"),
    "sections": ("accuracy", "macro_f1"),
}
FIGURE_NAMES = {
    "admission_micro_f1": "micro F1 by admission",
    "admission_macro_f1": "macro F1 by admission",
    "accuracy": "accuracy",
    "macro_f1": "macro F1",
}
_COLLAPSE_MIN_SUPPORT = 10  # with fewer examples, an F1 halves by chance
_COLLAPSE_MIN_F1 = 0.2
_LEAP_FACTOR = 2.0  # the share of words colored may neither double nor halve
_LEAP_MIN_SHARE = 0.02  # unless it stays under this
_LOSS_WORTH_A_CORRECTION = 0.05


def headline(metrics: Sequence[Metric], variant: str | None = None) -> dict[str, float]:
    """The overall figures on the test split."""
    return {
        metric.name: metric.value
        for metric in metrics
        if (metric.split, metric.variant, metric.label, metric.category, metric.step)
        == ("test", variant, None, None, None)
    }


def summary(kind: Kind, metrics: Sequence[Metric]) -> str:
    others = {"the model that was current": headline(metrics, CURRENT), "a baseline": headline(metrics, BASELINE)}
    return " ".join(
        f"Its {FIGURE_NAMES[name]} is {headline(metrics)[name]:.3f}, against "
        + " and ".join(f"{each[name]:.3f} for {title}" for title, each in others.items() if name in each)
        + "."
        for name in _DECIDING[kind]
    )


def objections(kind: Kind, metrics: Sequence[Metric], *, margin: float, same_preset: bool) -> list[str]:
    """Why the candidate should not become current; empty if it should.

    Only two models of the `same_preset` are expected to color about the same share of the words.
    """
    candidate, current, baseline = headline(metrics), headline(metrics, CURRENT), headline(metrics, BASELINE)
    found = [
        f"Its {FIGURE_NAMES[name]} does not beat the baseline that ignores the text."
        for name in _DECIDING[kind]
        if not candidate[name] > baseline[name]
    ]
    if not current:
        return found
    # A header correction hardly moves the overall figures. A candidate that follows more may even lose a little.
    if candidate.get("corrections_honored", 0) > current.get("corrections_honored", 0):
        margin, shortfall = -_LOSS_WORTH_A_CORRECTION, "worse than the current model's by more than"
    else:
        shortfall = "not better than the current model's by"
    found += [
        f"Its {FIGURE_NAMES[name]} is {shortfall} {abs(margin):g}."
        for name in _DECIDING[kind]
        if candidate[name] < current[name] + margin
    ]
    if kind == "colorer":
        found += _collapses(metrics)
        before, after = current["colored_share"], candidate["colored_share"]
        if same_preset and max(before, after) > max(_LEAP_FACTOR * min(before, after), _LEAP_MIN_SHARE):
            found.append(f"The share of words colored leaps from {before:.1%} to {after:.1%}.")
    return found


def _collapses(metrics: Sequence[Metric]) -> list[str]:
    def by_chapter(name: str, variant: str | None) -> dict[str, float]:
        wanted = (name, "test", variant, None)
        return {m.label: m.value for m in metrics if m.label and (m.name, m.split, m.variant, m.category) == wanted}

    support, after = by_chapter("support", None), by_chapter("f1", None)
    collapsed = [
        f"{chapter} ({before:.2f} to {after.get(chapter, 0):.2f})"
        for chapter, before in by_chapter("f1", CURRENT).items()
        if support.get(chapter, 0) >= _COLLAPSE_MIN_SUPPORT
        and before >= _COLLAPSE_MIN_F1
        and after.get(chapter, 0) < before / 2
    ]
    return [f"Its F1 collapses in {', '.join(collapsed)}."] if collapsed else []
