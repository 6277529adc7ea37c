"""Names each note's codes and chapters."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from msc_lib.assertion.values import PRESENT
from msc_lib.coloring.billing.cognates import CognateMatcher
from msc_lib.coloring.billing.links import STRENGTH, Hits, Links
from msc_lib.coloring.billing.settings import BillingSettings
from msc_lib.coloring.billing.wordings import Reading
from msc_lib.coloring.corrections import Matches
from msc_lib.coloring.linear import Floats, linear, sigmoid
from msc_lib.coloring.mentions import Learned, Mentions
from msc_lib.coloring.result import NO_CODE, PROBLEM, Coloring, NoteCodes, Segments
from msc_lib.icd.chapters import CHAPTERS
from msc_lib.models.files import Model
from msc_lib.parsed import ParsedNotes

_LEAST_CHANCE = 0.01  # so that no one source can overrule the others
_BILLED_PER_MENTION = 0.6  # with no billing to learn from, a guess at the chance that one mention means a code


class Found(NamedTuple):
    """What the earlier stages make of a batch. There is a segment for each mention."""

    notes: ParsedNotes
    mentions: Mentions
    segments: Segments
    learned: Learned | None
    corrected: Matches | None = None  # where the site's corrections stand, those that take a color away too

    def reading(self, cognates: CognateMatcher | None) -> Reading:
        known = cognates.find(self.notes) if cognates else self.mentions
        return Reading.of(self.notes, self.mentions, self.segments.assertion, known)


class Classifier(NamedTuple):
    """The chance that a candidate is billed, by a network with one hidden layer."""

    hidden: Floats
    hidden_bias: Floats
    output: Floats
    output_bias: Floats

    def __call__(self, features: Floats) -> Floats:
        hidden = np.maximum(linear(features, self.hidden, self.hidden_bias), 0)
        return sigmoid(linear(hidden, self.output, self.output_bias)[:, 0])

    def to_tensors(self) -> dict[str, NDArray[Any]]:
        return {f"billing.{name}": tensor for name, tensor in self._asdict().items()}

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, NDArray[Any]]) -> Self:
        return cls(*(tensors[f"billing.{name}"] for name in cls._fields))


class Billing:
    """What a model has learned of the site's billing."""

    def __init__(self, model: Model) -> None:
        config = model.config["billing"]
        self._settings = BillingSettings(**config["settings"])
        self._links, self._classifier = Links.from_tensors(model.tensors), Classifier.from_tensors(model.tensors)
        self._cognates = CognateMatcher(self._settings) if config["foreign"] else None
        self._codes, self._icd10_codes = config["codes"], config["icd10_codes"]
        self._version, self._threshold = config["icd_version"], config["threshold"]
        self._chapter = model.tensors["billing.chapter"]
        self._has_icd10 = np.array([code is not None for code in self._icd10_codes])

    def bill(self, found: Found) -> Coloring:
        reading = found.reading(self._cognates)
        hits = self._links.hits(reading)
        note, code, features = self._links.candidates(reading, hits)
        probability = self._classifier(features)
        chapters = self._chapters(found, note, code, probability)
        kept = np.flatnonzero(probability >= self._threshold)
        kept = kept[np.lexsort((code[kept], -probability[kept], note[kept]))]
        distinct, number = np.unique(code[kept], return_inverse=True)
        names = [self._codes[each] for each in distinct.tolist()]
        codes = NoteCodes(note[kept], number.astype(np.int32), probability[kept], names, [self._version] * len(names))
        return Coloring(chapters, chapters >= self._settings.chapter_threshold, self._coded(found, hits), codes)

    def _chapters(self, found: Found, note: NDArray[np.int32], code: NDArray[np.int32], probability: Floats) -> Floats:
        assert found.learned is not None
        settings, segments, network = self._settings, found.segments, found.learned.probabilities
        none, has_chapter = np.full(network.shape, 1 - settings.unnamed_chapter), self._chapter[code] >= 0
        cell = note[has_chapter] * len(CHAPTERS) + self._chapter[code[has_chapter]]
        np.multiply.at(none.ravel(), cell, (1 - probability[has_chapter]).astype(np.float64))
        logit = settings.network_weight * _logit(network) + settings.codes_weight * _logit(1 - none)
        named, present = np.zeros(network.shape), (segments.code != NO_CODE) & (segments.assertion == PRESENT)
        named[segments.note[present], segments.chapter[present]] = settings.problem_weight
        return sigmoid((logit + named + settings.chapter_bias).astype(np.float32))

    def _coded(self, found: Found, hits: Hits) -> Segments:
        """A problem with no code takes that of the strongest link that ends in it, among those of its chapter."""
        mentions, segments, code = found.mentions, found.segments, self._links.code[hits.link]
        uncoded = np.flatnonzero((segments.code == NO_CODE) & (segments.kind == PROBLEM))
        if not len(uncoded):
            return segments
        segment = uncoded[np.maximum(np.searchsorted(mentions.first[uncoded], hits.after) - 1, 0)]
        strength = self._links.traits[hits.link, STRENGTH]
        inside = (mentions.first[segment] < hits.after) & (hits.after <= mentions.after[segment])
        fits = (self._chapter[code] == segments.chapter[segment]) & self._has_icd10[code]
        kept = np.flatnonzero(inside & fits & (strength >= self._settings.segment_strength))
        kept = kept[np.argsort(-strength[kept], kind="stable")]
        coded, strongest = np.unique(segment[kept], return_index=True)
        distinct, number = np.unique(code[kept[strongest]], return_inverse=True)
        segment_code = segments.code.copy()
        segment_code[coded] = len(segments.codes) + number
        names = [*segments.codes, *(self._icd10_codes[each] for each in distinct.tolist())]
        return replace(segments, code=segment_code, codes=names)


def _logit(probability: NDArray[np.floating]) -> NDArray[np.float64]:
    bounded = np.minimum(np.maximum(probability.astype(np.float64), _LEAST_CHANCE), 1 - _LEAST_CHANCE)
    return np.asarray(np.log(bounded / (1 - bounded)))


def guess_billing(found: Found) -> Coloring:
    """For a model that has learned no billing. A learned layer's chapters stand."""
    probabilities, codes = _named_as_present(found.segments, len(found.notes.batch))
    if found.learned:
        return Coloring(found.learned.probabilities, found.learned.predicted, found.segments, codes)
    return Coloring(probabilities, probabilities > 0, found.segments, codes)


def _named_as_present(segments: Segments, note_count: int) -> tuple[NDArray[np.float32], NoteCodes]:
    """Each note's chapters and codes, from how often it says that the patient has such a problem."""

    def chance(mentions: NDArray[np.intp]) -> NDArray[np.float32]:
        return np.asarray(1 - (1 - _BILLED_PER_MENTION) ** mentions, np.float32)

    present = ((segments.kind == PROBLEM) & (segments.assertion == PRESENT)).nonzero()[0]
    its_note, its_code = segments.note[present].astype(np.int64), segments.code[present]
    cells = its_note * len(CHAPTERS) + segments.chapter[present]
    chapters = chance(np.bincount(cells, minlength=note_count * len(CHAPTERS))).reshape(note_count, len(CHAPTERS))
    pairs, mentions = np.unique((its_note << 32 | its_code)[its_code != NO_CODE], return_counts=True)
    note, code, names = (pairs >> 32).astype(np.int32), pairs.astype(np.int32), segments.codes
    # Ties go by the code's spelling, since its index depends on the batch's other notes.
    order = np.lexsort((np.array(names, str).argsort().argsort()[code], -mentions, note))
    return chapters, NoteCodes(note[order], code[order], chance(mentions[order]), names, [10] * len(names))
