"""Who decided what about a model version, when and why, in sentences."""

import re
from collections.abc import Sequence
from typing import Any

from msc_lib.models.gate import FIGURE_NAMES

_SENTENCES = {
    "promoted": "Retraining made it current on {when}, because it passed the gate against {other}.",
    "rejected": "The gate rejected it on {when}.",
    "awaiting_approval": "The gate left it waiting for approval on {when}.",
    "approved": "{who} approved it on {when}:",
    "pinned": "{who} pinned it on {when}:",
    "released": "{who} released its pin on {when}:",
    "deleted": "{who} deleted it on {when}:",
}
_MAKE_CURRENT = ("promoted", "approved", "pinned")
_BUILT_IN = "It is built in, and no trained model has replaced it."


def sentence(decision: Any) -> str:
    """From a row of msc.model_decisions."""
    opening = _SENTENCES[decision.decision].format(
        who=decision.decided_by or "Someone",
        when=decision.decided_at.strftime("%Y-%m-%d at %H:%M %Z"),
        other=decision.compared_with or "the baseline",
    )
    if opening.endswith(":"):  # the reason is the person's own
        return f"{opening} “{decision.reason}”"
    # Earlier releases stored the figures' raw names.
    return f"{opening} " + re.sub(r"\w+", lambda word: FIGURE_NAMES.get(word[0], word[0]), decision.reason)


def why_current(decisions: Sequence[Any]) -> list[str]:
    """The decision that made a version current, and those since. `decisions` are the version's, the latest first."""
    made = next((index for index, each in enumerate(decisions) if each.decision in _MAKE_CURRENT), None)
    return [_BUILT_IN] if made is None else [sentence(each) for each in decisions[made::-1]]
