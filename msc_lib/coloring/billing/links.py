"""Links from wordings to the codes that the site bills, and the candidates that they make of a note."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from msc_lib.assertion.values import ABSENT, PRESENT
from msc_lib.coloring.billing.wordings import Reading, find_wordings
from msc_lib.coloring.linear import Floats
from msc_lib.text.compiled import compiled
from msc_lib.text.key_index import UNKNOWN, KeyIndex
from msc_lib.text.numbering import intern
from msc_lib.text.ragged import row_of, spread
from msc_lib.text.words import ODD_MULTIPLIER, Words

# What is known of a link. Its share is that of its wording's admissions in which it is what explains the code.
TRAITS = ("strength", "share", "precision", "prior", "log_admissions")
STRENGTH, SHARE = range(2)
# What a note says of a code, once through the site's wordings and once through the vocabulary: the traits of the
# strongest link, and then these. Each but the last is the highest among the code's hits.
# - _UNCOVERED: a hit's strength, lowered where a longer hit of another code covers it.
# - _WINS: its strength over that of the strongest hit that overlaps it.
# - _PRESENT and _ABSENT: its strength, if that is its assertion.
# - _TOTAL: the logarithm of the hits' summed shares.
_UNCOVERED, _WINS, _PRESENT, _ABSENT, _TOTAL, _PER_SOURCE = range(len(TRAITS), len(TRAITS) + 6)
_CODE_COUNT, _FEATURES = 2 * _PER_SOURCE, 2 * _PER_SOURCE + 1


class Hits(NamedTuple):
    """Each place where a link's wording occurs, in order of the last token."""

    link: NDArray[np.int64]
    first: NDArray[np.int32]
    after: NDArray[np.int32]
    by_vocabulary: NDArray[np.bool_]


class Candidates(NamedTuple):
    """The codes that each note has a link to, in order of the note."""

    note: NDArray[np.int32]
    code: NDArray[np.int32]
    features: Floats


@dataclass(frozen=True)
class Links:
    """Wording `i` has the links from `bounds[i]` to `bounds[i + 1]`."""

    stems: NDArray[np.uint64]  # hashes, ascending: a stem's number is its place here
    stem_numbers: NDArray[np.int32]  # the same, or SKIPPED, or UNKNOWN for one that no link has
    keys: NDArray[np.uint64]  # ascending: see `wording_keys` and `code_keys`
    bounds: NDArray[np.int64]
    code: NDArray[np.int32]  # for each link
    traits: Floats
    code_count: Floats  # for each code, the log of its number of admissions

    def to_tensors(self) -> dict[str, NDArray[Any]]:
        return {f"billing.{each.name}": getattr(self, each.name) for each in fields(self)}

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, NDArray[Any]]) -> Self:
        return cls(*(tensors[f"billing.{each.name}"] for each in fields(cls)))

    def hits(self, reading: Reading) -> Hits:
        stem_numbers, stem_index, index = self._indexes
        number = stem_numbers.take(stem_index.find(reading.stems.hashes))
        worded, coded = find_wordings(reading, number), reading.coded
        wording = index.find(np.append(wording_keys(worded.key), code_keys(coded.codes)[coded.code]))
        found = np.flatnonzero(wording != UNKNOWN)
        first, after = np.append(worded.first, coded.first)[found], np.append(worded.after, coded.after)[found]
        order = after.argsort(kind="stable")
        wording = wording[found[order]]
        link, bounds = spread(self.bounds[wording], self.bounds[wording + 1])
        order = order.repeat(bounds[1:] - bounds[:-1])
        return Hits(link, first[order], after[order], found[order] >= len(worded.key))

    def candidates(self, reading: Reading, hits: Hits) -> Candidates:
        note = row_of(hits.after.searchsorted(reading.bounds, side="right"))
        code = self.code[hits.link]
        of_hit, first_hit = number_pairs(note, code)
        features = np.zeros((len(first_hit), _FEATURES), np.float32)
        strength = self.traits[:, STRENGTH][hits.link]
        overlapping, covering = strength.copy(), np.zeros_like(strength)
        _find_overlaps(hits.first, hits.after, code, strength, overlapping, covering)
        _gather(hits, self.traits, reading.assertion, of_hit, overlapping, covering, features)
        features[:, _CODE_COUNT] = self.code_count[code[first_hit]]
        return Candidates(note[first_hit], code[first_hit], features)

    @cached_property
    def _indexes(self) -> tuple[NDArray[np.int32], KeyIndex, KeyIndex]:
        """An unknown stem is found at -1, so the last number is for that."""
        return np.append(self.stem_numbers, np.int32(UNKNOWN)), KeyIndex(self.stems), KeyIndex(self.keys)


def wording_keys(packed: NDArray[np.int64]) -> NDArray[np.uint64]:
    """`KeyIndex` needs well-mixed leading bits."""
    return packed.view(np.uint64) * ODD_MULTIPLIER


def code_keys(codes: Sequence[str]) -> NDArray[np.uint64]:
    return Words.of(codes).hashes


def number_pairs(one: NDArray[np.integer], other: NDArray[np.integer]) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """As `intern` does for hashes. The numbers have the shape of `other`."""
    keys = (one.astype(np.uint64) << np.uint64(32) | other.astype(np.uint64)) * ODD_MULTIPLIER
    number, first = intern(keys.ravel())
    return number.reshape(other.shape), first


@compiled(allocates=False)
def _find_overlaps(
    first: NDArray[np.int32],
    after: NDArray[np.int32],
    code: NDArray[np.int32],
    strength: Floats,
    overlapping: Floats,
    covering: Floats,
) -> None:
    """Overlapping hits of different codes compete: in "abdominal pain", the longer one silences "pain".

    Raises `overlapping` to the strength of the strongest hit that overlaps each, and `covering` to that of the
    strongest that covers it.
    """
    for hit in range(len(code)):
        other = hit - 1
        while other >= 0 and after[other] > first[hit]:
            if code[other] != code[hit]:
                overlapping[hit] = max(overlapping[hit], strength[other])
                overlapping[other] = max(overlapping[other], strength[hit])
                if first[hit] <= first[other] and (first[hit] < first[other] or after[hit] > after[other]):
                    covering[other] = max(covering[other], strength[hit])
                elif first[other] < first[hit] and after[other] == after[hit]:
                    covering[hit] = max(covering[hit], strength[other])
            other -= 1


@compiled(allocates=False)
def _gather(
    hits: Hits,
    traits: Floats,
    assertion: NDArray[np.int8],
    of_hit: NDArray[np.int32],
    overlapping: Floats,
    covering: Floats,
    features: Floats,
) -> None:
    link, first, after, by_vocabulary = hits
    for hit in range(len(link)):
        row, own = features[of_hit[hit], _PER_SOURCE * by_vocabulary[hit] :], traits[link[hit], STRENGTH]
        if own > row[STRENGTH]:
            for trait in range(traits.shape[1]):
                row[trait] = traits[link[hit], trait]
        said = max(assertion[first[hit]], assertion[after[hit] - 1])
        row[_UNCOVERED] = max(row[_UNCOVERED], own * (1 - covering[hit]))
        row[_WINS] = max(row[_WINS], own / overlapping[hit])
        row[_PRESENT] = max(row[_PRESENT], own * (said == PRESENT))
        row[_ABSENT] = max(row[_ABSENT], own * (said == ABSENT))
        row[_TOTAL] += traits[link[hit], SHARE]
    for candidate in range(len(features)):
        for column in (_TOTAL, _PER_SOURCE + _TOTAL):
            features[candidate, column] = np.log1p(features[candidate, column])
