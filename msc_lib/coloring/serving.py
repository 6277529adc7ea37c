"""Colors notes: finds the mentions, asserts each, and names each note's chapters and codes. It needs no torch."""

from collections.abc import Sequence

from msc_lib.assertion.finder import find_assertions
from msc_lib.coloring.abbreviations import with_defined_abbreviations
from msc_lib.coloring.billing.serving import Billing, Found, guess_billing
from msc_lib.coloring.builtin.matcher import Matcher
from msc_lib.coloring.corrections import CorrectedLayer, TermCorrection
from msc_lib.coloring.mentions import NOTHING, LearnedLayer, Mentions
from msc_lib.coloring.presets import PRESETS
from msc_lib.coloring.result import PROBLEM, Coloring, Segments
from msc_lib.errors import MscError
from msc_lib.models.files import Model
from msc_lib.parsed import ParsedNotes
from msc_lib.sections.result import Sections
from msc_lib.text.batch import TextBatch
from msc_lib.text.tokens import tokenize

_BUILTIN = "builtin"


def builtin_colorer() -> Model:
    """It has no learned layer, and its vocabulary is part of the package."""
    return Model({"preset": _BUILTIN}, {})


def open_colorer(model: Model, corrections: Sequence[TermCorrection] = ()) -> "Colorer":
    if (name := model.config["preset"]) == _BUILTIN:
        return Colorer(Matcher(), learned=None, billing=None, corrections=corrections)
    if name not in PRESETS:
        raise MscError(f"The colorer's preset is {name!r}, which this release does not know. Upgrade msc.")
    preset = PRESETS[name]
    billing = Billing(model) if "billing" in model.config else None
    return Colorer(Matcher() if preset.uses_vocabulary else None, preset.open_layer(model), billing, corrections)


class Colorer:
    """The built-in vocabulary, a learned layer, or both, with the site's corrections on top."""

    def __init__(
        self,
        vocabulary: Matcher | None,
        learned: LearnedLayer | None,
        billing: Billing | None = None,
        corrections: Sequence[TermCorrection] = (),
    ) -> None:
        self._vocabulary, self._learned, self._billing = vocabulary, learned, billing
        self._corrected = CorrectedLayer(corrections) if corrections else None

    @property
    def uses_vocabulary(self) -> bool:
        return self._vocabulary is not None

    def color(self, batch: TextBatch, sections: Sections | None = None, categories: Sequence[str] = ()) -> Coloring:
        """A note's result depends on that note alone."""
        return self.bill(self.find(batch, sections, categories))

    def bill(self, found: Found) -> Coloring:
        return self._billing.bill(found) if self._billing else guess_billing(found)

    def find(self, batch: TextBatch, sections: Sections | None = None, categories: Sequence[str] = ()) -> Found:
        """Each note's segments. `bill` then names the whole note's chapters and codes."""
        notes = ParsedNotes(batch, tokenize(batch), sections)
        known = self._vocabulary.find(notes) if self._vocabulary else Mentions.none()
        learned = self._learned.read(notes, known) if self._learned else None
        mentions = learned.mentions if learned else known  # the learned layer gives the known ones with its own
        if self._vocabulary:
            mentions = with_defined_abbreviations(notes, _without_surnames(notes, mentions))
        corrected = None
        if self._corrected:
            corrected = self._corrected.applying(notes, categories or [""] * len(batch), mentions)
            mentions = self._corrected.correct(corrected, mentions)
        mentions = mentions.take(mentions.kind != NOTHING)
        return Found(notes, mentions, _segments(notes, mentions), learned, corrected)


def _without_surnames(notes: ParsedNotes, mentions: Mentions) -> Mentions:
    """In a note on Mr Burns, "Burns" alone is no problem. "Parkinson's disease" is one, even beside Dr. Parkinson."""
    if not len(notes.names):
        return mentions
    one_word = (mentions.after - mentions.first == 1) & (notes.tokens.capitals[mentions.first] > 0)
    return mentions.take(~(one_word & notes.names_a_person(mentions.first)))


def _segments(notes: ParsedNotes, mentions: Mentions) -> Segments:
    tokens = notes.tokens
    return Segments(
        note=notes.note.take(mentions.first),
        start=tokens.start.take(mentions.first),
        end=tokens.end.take(mentions.after - 1),
        chapter=mentions.chapter,
        score=mentions.score,
        kind=mentions.kind,
        assertion=find_assertions(notes, mentions.first, mentions.after, mentions.kind == PROBLEM),
        code=mentions.code,
        codes=mentions.codes,
        term=mentions.term,
        terms=mentions.terms,
    )
