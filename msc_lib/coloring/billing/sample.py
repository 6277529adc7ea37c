"""The training sample, as matrices with a row for each admission."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from msc_lib.assertion.values import PRESENT
from msc_lib.coloring.billing.codes import SiteCodes
from msc_lib.coloring.billing.links import wording_keys
from msc_lib.coloring.billing.settings import BillingSettings
from msc_lib.coloring.billing.stems import SHORTEST_STEM, stems_of
from msc_lib.coloring.billing.wordings import SKIPPED, STEM_BITS, Reading, find_wordings, stems_in
from msc_lib.coloring.builtin.dictionary import load_dictionary
from msc_lib.text.key_index import UNKNOWN, KeyIndex
from msc_lib.text.numbering import intern
from msc_lib.text.ragged import bounds_of
from msc_lib.text.stop_words import STOP_WORDS
from msc_lib.text.tokens import SENTENCE
from msc_lib.text.words import Words


@dataclass(frozen=True)
class Part:
    """A batch of the sample. Admissions are numbered in order, and one may go on in the next part."""

    reading: Reading
    admission: NDArray[np.intp]  # for each note
    patient: NDArray[np.int64]


def indicator(rows: Iterable[Sequence[int] | NDArray[np.integer]], width: int) -> sparse.csr_array:
    """A matrix with a 1 in these columns of each row."""
    arrays = [np.asarray(row, np.int32) for row in rows]
    columns, bounds = np.concatenate(arrays), bounds_of(np.array([len(each) for each in arrays]))
    return sparse.csr_array((np.ones(len(columns), np.bool_), columns, bounds.astype(np.int32)), (len(arrays), width))


class Sample:
    """Which stems, wordings and codes of the vocabulary each admission has."""

    def __init__(self, parts: Sequence[Part], site: SiteCodes, settings: BillingSettings) -> None:
        self.parts = parts
        self.is_original = _original_tokens(parts, settings.shortest_copy)
        self._counts_every_assertion = _bills_every_assertion(parts, site, settings)
        self.stems, self.stem_numbers = self._count_stems(settings)
        self._stem_index = KeyIndex(self.stems.hashes)
        keys = self._frequent_wordings(settings.most_wordings)
        self.wordings = keys[np.argsort(wording_keys(keys))]
        self.stems_of_wording = stems_in(self.wordings)
        index = KeyIndex(wording_keys(self.wordings))
        found: Iterator[NDArray[np.int32]] = (index.find(wording_keys(each)) for each in self._wordings_by_admission())
        self.has_wording = indicator((np.sort(each[each != UNKNOWN]) for each in found), len(self.wordings))
        stems = (self._numbers(part)[part.reading.word] for part in parts)
        found = self._by_admission((stem, np.arange(len(stem)), np.arange(1, len(stem) + 1)) for stem in stems)
        self.has_stem = indicator((each[each >= 0] for each in found), len(self.stems))
        codes, coded = Words.of(load_dictionary().codes), [part.reading.coded for part in parts]
        found = self._by_admission(
            (codes.find(Words.of(each.codes))[each.code], each.first, each.after) for each in coded
        )
        self.has_vocabulary_code = indicator(found, len(codes))

    def _count_stems(self, settings: BillingSettings) -> tuple[Words, NDArray[np.int32]]:
        """In order of their hashes, and the number of each."""
        of_parts = [part.reading.stems for part in self.parts]
        lengths = np.concatenate([np.diff(each.bounds) for each in of_parts])
        every = Words(np.concatenate([each.letters for each in of_parts]), bounds_of(lengths))
        uses = [np.bincount(part.reading.word, minlength=len(part.reading.stems)) for part in self.parts]
        number, first = intern(every.hashes)
        counts = np.bincount(number, np.concatenate(uses))
        kept = np.argsort(-counts, kind="stable")[: 2**STEM_BITS - 1]
        kept = kept[np.argsort(every.hashes[first[kept]])]
        stems = every.take(first[kept])
        small = (counts[kept] > settings.small_word_share * counts.sum()) & (np.diff(stems.bounds) <= SHORTEST_STEM)
        small |= stems_of(STOP_WORDS).find(stems) != UNKNOWN
        return stems, np.where(small, SKIPPED, np.arange(len(stems))).astype(np.int32)

    def _numbers(self, part: Part) -> NDArray[np.int32]:
        return np.append(self.stem_numbers, np.int32(UNKNOWN))[self._stem_index.find(part.reading.stems.hashes)]

    def _frequent_wordings(self, most: int) -> NDArray[np.int64]:
        """A sample has tens of millions, so they are first counted by a hash that a few of them share."""
        bits = min(26, (8 * sum(len(part.reading.word) for part in self.parts)).bit_length())
        counts, shift = np.zeros(2**bits, np.uint8), np.uint64(64 - bits)
        for keys in self._wordings_by_admission():
            slot = wording_keys(keys) >> shift
            counts[slot] += counts[slot] < 255
        least = next((least for least in range(1, 255) if np.count_nonzero(counts >= least) <= most), 255)
        frequent = (keys[counts[wording_keys(keys) >> shift] >= least] for keys in self._wordings_by_admission())
        keys = np.concatenate(list(frequent))
        return keys[intern(wording_keys(keys))[1]]

    def _wordings_by_admission(self) -> Iterator[NDArray[np.int64]]:
        return self._by_admission(find_wordings(part.reading, self._numbers(part)) for part in self.parts)

    def _by_admission(self, of_parts: Iterable[tuple[NDArray[Any], ...]]) -> Iterator[NDArray[Any]]:
        """The distinct values of each admission, from each part's values and the tokens at which they stand."""

        def pieces() -> Iterator[tuple[int, NDArray[Any]]]:
            for part, original, (value, first, after) in zip(self.parts, self.is_original, of_parts, strict=True):
                said = np.maximum(part.reading.assertion[first], part.reading.assertion[after - 1])
                counts = original[first] & ((said == PRESENT) | self._counts_every_assertion)
                admissions, first_note = np.unique(part.admission, return_index=True)
                # Tokens may be out of order within a note, but never across two.
                cuts = np.searchsorted(first[counts], part.reading.bounds[first_note[1:]])
                yield from zip(admissions.tolist(), np.split(value[counts], cuts), strict=True)

        for _, group in groupby(pieces(), key=lambda piece: piece[0]):
            values = np.sort(np.concatenate([value for _, value in group]))
            yield values[np.diff(values, prepend=SKIPPED - 1) != 0]


def _original_tokens(parts: Sequence[Part], shortest: int) -> list[NDArray[np.bool_]]:
    """For each part's tokens, whether they are outside any long sentence that an earlier admission has too.

    Text that is copied forward would make each of its words look like a sure sign of the patient's codes.
    """
    hashes, admissions, lengths = [], [], []
    for part in parts:
        reading = part.reading
        starts = np.flatnonzero(reading.boundary == SENTENCE)
        hashes.append(np.add.reduceat(reading.stems.hashes[reading.word], starts))
        admissions.append(part.admission[np.searchsorted(reading.bounds, starts, side="right") - 1])
        lengths.append(np.diff(starts, append=len(reading.word)))
    (number, first), admission = intern(np.concatenate(hashes)), np.concatenate(admissions)
    original = (admission[first[number]] == admission) | (np.concatenate(lengths) < shortest)
    return list(map(np.repeat, np.split(original, np.cumsum([len(each) for each in lengths[:-1]], dtype=int)), lengths))


def _bills_every_assertion(parts: Sequence[Part], site: SiteCodes, settings: BillingSettings) -> bool:
    """Whether the site bills what is denied, suspected or a relative's, going by the vocabulary's mentions."""
    own = dict(zip(load_dictionary().codes, site.of_vocabulary, strict=True))
    present: dict[tuple[int, str], bool] = defaultdict(bool)
    for part in parts:
        reading, admission, coded = part.reading, part.admission, part.reading.coded
        admissions = admission[np.searchsorted(reading.bounds, coded.first, side="right") - 1].tolist()
        for each, code, said in zip(
            admissions, coded.code.tolist(), reading.assertion[coded.first].tolist(), strict=True
        ):
            present[each, coded.codes[code]] |= said == PRESENT
    seen, billed = [1, 1], [0, 0]  # of the others, and of the present
    for (admission_number, code), is_present in present.items():
        seen[is_present] += 1
        billed[is_present] += site.number.get(own[code] or "") in site.billed[admission_number]
    return billed[0] / seen[0] > settings.least_denied_billing * billed[1] / seen[1]
