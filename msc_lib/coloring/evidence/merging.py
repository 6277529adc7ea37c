"""Joins the network's phrases to the vocabulary's mentions, so that training adds knowledge and takes none away.

In English the vocabulary finds most problems, and most of what the network alone colors is none. So there a phrase
needs proof to be a problem. In another language every phrase is one.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.evidence.phrases import Phrases
from msc_lib.coloring.mentions import Mentions
from msc_lib.coloring.result import PROBLEM, RELATED
from msc_lib.coloring.settings import SiteSettings
from msc_lib.icd.chapters import NO_CHAPTER
from msc_lib.parsed import ParsedNotes
from msc_lib.text.tokens import PAUSE


@dataclass(frozen=True)
class Merger:
    notes: ParsedNotes
    is_foreign: NDArray[np.bool_]  # for each note
    roles: NDArray[np.float32]  # for each word, as `SiteWordings.roles` gives them
    settings: SiteSettings

    def merge(self, known: Mentions, phrases: Phrases) -> Mentions:
        """Every known mention stays, and the phrases fill the gaps between them."""
        notes, settings = self.notes, self.settings
        at = np.flatnonzero(phrases.chapter >= 0)
        at = at[~known.touch(at, at + 1) & ~notes.is_name[at]]
        billed, naming = self.roles[notes.tokens.word[at]].T
        has_role, foreign = billed >= settings.least_billed, self.is_foreign[notes.note[at]]
        proven = foreign | (has_role & (naming >= settings.least_naming))
        guessed = ~has_role & (phrases.margin[at] >= settings.unproven_margin)

        chapter, colored = np.full_like(phrases.chapter, NO_CHAPTER), at[proven | guessed | has_role]
        chapter[colored] = phrases.chapter[colored]
        new = Mentions.from_tags(notes, chapter, phrases.score, opens=notes.boundary >= PAUSE)
        new = new.take(_hold_any(new, at[~notes.tokens.words.is_number[notes.tokens.word[at]]]))  # a dose is none
        is_proven = _hold_any(new, at[proven])
        new = replace(new, kind=np.where(_hold_any(new, at[has_role]) & ~is_proven, RELATED, PROBLEM).astype(np.int8))
        return known.joined(new.take(is_proven | ~self._qualifies(new, known.take(known.kind == PROBLEM))))

    def _qualifies(self, new: Mentions, problems: Mentions) -> NDArray[np.bool_]:
        """Whether each phrase runs on into a known problem, as "cerebrotendinous" does into "xanthomatosis"."""
        before, behind = (self.notes.boundary.take(edge, mode="wrap") < PAUSE for edge in (new.first, new.after))
        return problems.touch(new.first - before, new.after + behind)


def _hold_any(mentions: Mentions, tokens: NDArray[np.intp]) -> NDArray[np.bool_]:
    return np.asarray(np.searchsorted(tokens, mentions.first) < np.searchsorted(tokens, mentions.after))
