"""Learns the links: from the site's wordings, helped by the codes' names, and from the vocabulary's codes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from msc_lib.coloring.billing.alignment import Alignment, align
from msc_lib.coloring.billing.codes import CATEGORY, SiteCodes
from msc_lib.coloring.billing.links import Links, code_keys, wording_keys
from msc_lib.coloring.billing.sample import Sample, indicator
from msc_lib.coloring.billing.settings import BillingSettings
from msc_lib.coloring.billing.stems import Lookalikes, stems_of
from msc_lib.coloring.billing.wordings import SKIPPED
from msc_lib.coloring.builtin.dictionary import load_dictionary
from msc_lib.text.batch import TextBatch
from msc_lib.text.compiled import compiled
from msc_lib.text.key_index import UNKNOWN
from msc_lib.text.numbering import intern
from msc_lib.text.ragged import bounds_of, row_of
from msc_lib.text.stop_list import STOP_LIST
from msc_lib.text.tokens import tokenize
from msc_lib.text.words import Words

_SMALL_PRINT = Words.of([*STOP_LIST, "unspecified", "specified", "elsewhere", "classified", "without", "site"])
_LOOKALIKES = 4  # for each stem


class Linker:
    def __init__(self, sample: Sample, site: SiteCodes, settings: BillingSettings) -> None:
        self._sample, self._site, self._settings = sample, site, settings
        self.billed = indicator(site.billed, len(site.codes))  # admissions x codes
        self._category = np.unique([code[:CATEGORY] for code in site.codes], return_inverse=True)[1].astype(np.int32)
        self._own_code = np.array([site.number.get(code or "", UNKNOWN) for code in site.of_vocabulary], np.int32)

        # Names are ICD's titles and the vocabulary's wordings. Both matrices are billed codes x the stems of names.
        name_stems, has = _stems_of_names([*site.titles(), *site.vocabulary_wordings()])
        self._in_title = has[: site.billed_count]
        self._in_name = self._in_title + has[site.billed_count :]
        weights = self._in_title * np.log1p(site.billed_count / (1 + self._in_title.sum(axis=0)))
        self._title_share = sparse.csr_array(weights / np.maximum(weights.sum(axis=1), 1e-9)[:, None])
        nearest, cosine = Lookalikes(name_stems).nearest(sample.stems, _LOOKALIKES)
        stem, place = np.nonzero(cosine >= settings.least_resemblance)
        shape = (len(name_stems), len(sample.stems))
        self._spelled_alike = sparse.csr_array((cosine[stem, place], (nearest[stem, place], stem)), shape)

    def links(self, admissions: NDArray[np.intp]) -> Links:
        """What these admissions teach."""
        sample, billed = self._sample, self.billed[admissions][:, : self._site.billed_count]
        worded, coded = self._align_wordings(admissions, billed), self._align_vocabulary(admissions, billed)
        stems = sample.stems_of_wording[worded.wording]
        key = np.append(
            wording_keys(sample.wordings[worded.wording]), code_keys(load_dictionary().codes)[coded.wording]
        )
        traits = np.vstack([_traits(worded), _traits(coded)])
        order = np.argsort(key, kind="stable")
        keys, counts = np.unique(key, return_counts=True)
        return Links(
            stems=sample.stems.hashes[needed := np.isin(sample.stem_numbers, np.append(stems, SKIPPED))],
            stem_numbers=sample.stem_numbers[needed],
            keys=keys,
            bounds=bounds_of(counts),
            code=np.append(worded.code, coded.code)[order],
            traits=traits[order],
            code_count=np.log1p(self.billed[admissions].sum(axis=0)).astype(np.float32),
        )

    def _meanings(self, admissions: NDArray[np.intp], billed: sparse.csr_array) -> sparse.csr_array:
        """Stems of names x the site's stems: "dolor" means "pain", since it goes with the codes whose titles say so."""
        settings, alike = self._settings, self._spelled_alike

        def prior(name_stem: int, stems: NDArray[np.int32]) -> NDArray[np.floating]:
            return settings.base_prior + settings.name_prior * _row(alike, name_stem)[stems] ** 2

        found = align(self._sample.has_stem[admissions], billed @ self._in_title, prior, settings)
        found = found.take((found.share > settings.least_translation) & (found.explained > 1))
        learned = sparse.csr_array((np.minimum(1.5 * found.share, 0.95), (found.code, found.wording)), alike.shape)
        return sparse.csr_array(alike.maximum(learned))

    def _align_wordings(self, admissions: NDArray[np.intp], billed: sparse.csr_array) -> Alignment:
        settings, stems = self._settings, self._sample.stems_of_wording
        meanings = self._meanings(admissions, billed)
        in_name, title_share = self._in_name @ meanings, self._title_share @ meanings

        def prior(code: int, wordings: NDArray[np.int32]) -> NDArray[np.floating]:
            likeness = _likeness(stems, wordings, _row(in_name, code), _row(title_share, code))
            return settings.base_prior + settings.name_prior * likeness

        found = align(self._sample.has_wording[admissions], billed, prior, settings, stems)
        return found.take((found.share > settings.least_share) & (found.explained > settings.least_explained))

    def _align_vocabulary(self, admissions: NDArray[np.intp], billed: sparse.csr_array) -> Alignment:
        """Each of the vocabulary's codes is also linked to itself, even if it was never billed."""
        settings, own, present = self._settings, self._own_code, self._sample.has_vocabulary_code[admissions]

        def prior(code: int, known: NDArray[np.int32]) -> NDArray[np.floating]:
            related = (own[known] != UNKNOWN) & (self._category[own[known]] == self._category[code])
            others = np.where(related, settings.category_prior, settings.base_prior)
            return np.where(own[known] == code, settings.vocabulary_prior, others)

        found = align(present, billed, prior, settings)
        found = found.take((found.share > settings.least_share) & (found.explained > settings.least_explained))
        rest = np.setdiff1d(np.flatnonzero(own != UNKNOWN), found.wording[found.code == own[found.wording]])
        none = np.zeros(len(rest), np.int32)
        unbilled = (rest, own[rest], none + settings.vocabulary_prior, present.sum(axis=0)[rest], none, none)
        return Alignment._make(map(np.append, found, unbilled))


def _traits(links: Alignment) -> NDArray[np.float32]:
    """As in `TRAITS`."""
    columns = [
        np.sqrt(links.share * links.precision),
        links.share,
        links.precision,
        links.prior,
        np.log1p(links.admissions),
    ]
    return np.column_stack(columns).astype(np.float32)


def _stems_of_names(names: Sequence[str]) -> tuple[Words, sparse.csr_array]:
    """The distinct stems, and which of them each name has."""
    tokens = tokenize(TextBatch(names))
    stems = stems_of(tokens.words)
    number, first = intern(stems.hashes)
    kept = (_SMALL_PRINT.find(tokens.words) == UNKNOWN)[tokens.word]
    cells = (row_of(tokens.bounds)[kept], number[tokens.word[kept]])
    return stems.take(first), sparse.csr_array((np.ones(kept.sum(), np.bool_), cells), (len(names), len(first)))


def _row(matrix: sparse.csr_array, row: int) -> NDArray[np.float32]:
    """Dense, and at most 1. It is far quicker than scipy's indexing."""
    dense, entries = np.zeros(matrix.shape[1], np.float32), slice(*matrix.indptr[row : row + 2])
    dense[matrix.indices[entries]] = np.minimum(matrix.data[entries], 1)
    return dense


@compiled()
def _likeness(
    stems: NDArray[np.int32],
    wordings: NDArray[np.int32],
    in_name: NDArray[np.float32],
    title_share: NDArray[np.float32],
) -> NDArray[np.float32]:
    """It is 1 for a wording that has only words of the code's names, and that makes up its whole title."""
    likeness = np.empty(len(wordings), np.float32)
    for index, wording in enumerate(wordings):
        named, covered, size = 0.0, 0.0, 0
        for place in range(stems.shape[1]):
            stem = stems[wording, place]
            if stem != UNKNOWN:
                named, covered, size = named + in_name[stem], covered + title_share[stem], size + 1
        likeness[index] = (named / size) ** 2 * (0.15 + 0.85 * min(covered, 1))
    return likeness
