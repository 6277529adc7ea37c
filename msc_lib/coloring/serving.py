"""Colors notes: finds the mentions, asserts each, and names each note's chapters and codes. It needs no torch."""

import numpy as np
from numpy.typing import NDArray

from msc_lib.assertion.finder import find_assertions
from msc_lib.assertion.values import PRESENT
from msc_lib.coloring.builtin.matcher import Matcher
from msc_lib.coloring.mentions import NOTHING, LearnedLayer, Mentions
from msc_lib.coloring.presets import PRESETS
from msc_lib.coloring.result import NO_CODE, PROBLEM, Coloring, NoteCodes, Segments
from msc_lib.errors import MscError
from msc_lib.icd.chapters import CHAPTERS
from msc_lib.models.files import Model
from msc_lib.parsed import ParsedNotes
from msc_lib.sections.result import Sections
from msc_lib.text.batch import TextBatch
from msc_lib.text.tokens import tokenize

_BUILTIN = "builtin"
_BILLED_PER_MENTION = 0.6  # with no billing to learn from, a guess at the chance that one mention means a code


def builtin_colorer() -> Model:
    """It has no learned layer, and its vocabulary is part of the package."""
    return Model({"preset": _BUILTIN}, {})


def open_colorer(model: Model) -> "Colorer":
    if (name := model.config["preset"]) == _BUILTIN:
        return Colorer(Matcher(), None)
    if name not in PRESETS:
        raise MscError(f"The colorer's preset is {name!r}, which this release does not know. Upgrade msc.")
    preset = PRESETS[name]
    return Colorer(Matcher() if preset.uses_vocabulary else None, preset.open_layer(model))


class Colorer:
    """The built-in vocabulary, a learned layer, or the second on top of the first."""

    def __init__(self, vocabulary: Matcher | None, learned: LearnedLayer | None) -> None:
        self._vocabulary, self._learned = vocabulary, learned

    def color(self, batch: TextBatch, sections: Sections | None = None) -> Coloring:
        """A note's result depends on that note alone."""
        notes = ParsedNotes(batch, tokenize(batch), sections)
        known = self._vocabulary.find(notes) if self._vocabulary else None
        learned = self._learned.read(notes) if self._learned else None
        if known and learned:
            mentions = known.joined(learned.mentions.take(~learned.mentions.overlaps(known)))
        else:
            mentions = known or learned.mentions  # type: ignore[union-attr]
        segments = _segments(notes, mentions.take(mentions.kind != NOTHING))
        probabilities, codes = _named_as_present(segments, len(batch))
        if learned:
            return Coloring(learned.probabilities, learned.predicted, segments, codes)
        return Coloring(probabilities, probabilities > 0, segments, codes)


def _segments(notes: ParsedNotes, mentions: Mentions) -> Segments:
    tokens = notes.tokens
    return Segments(
        note=notes.note[mentions.first],
        start=tokens.start[mentions.first],
        end=tokens.end[mentions.after - 1],
        chapter=mentions.chapter,
        score=mentions.score,
        kind=mentions.kind,
        assertion=find_assertions(notes, mentions.first, mentions.after, mentions.kind == PROBLEM),
        code=mentions.code,
        codes=mentions.codes,
        term=mentions.term,
        terms=mentions.terms,
    )


def _named_as_present(segments: Segments, note_count: int) -> tuple[NDArray[np.float32], NoteCodes]:
    """Each note's chapters and codes, from how often it says that the patient has such a problem."""

    def chance(mentions: NDArray[np.intp]) -> NDArray[np.float32]:
        return np.asarray(1 - (1 - _BILLED_PER_MENTION) ** mentions, np.float32)

    present = (segments.kind == PROBLEM) & (segments.assertion == PRESENT)
    cells = segments.note[present].astype(np.int64) * len(CHAPTERS) + segments.chapter[present]
    chapters = chance(np.bincount(cells, minlength=note_count * len(CHAPTERS))).reshape(note_count, len(CHAPTERS))
    coded = present & (segments.code != NO_CODE)
    pairs, mentions = np.unique(segments.note[coded].astype(np.int64) << 32 | segments.code[coded], return_counts=True)
    order = np.lexsort((-mentions, pairs >> 32))
    note, code = (pairs[order] >> 32).astype(np.int32), pairs[order].astype(np.int32)
    return chapters, NoteCodes(note, code, chance(mentions[order]), segments.codes, [10] * len(segments.codes))
