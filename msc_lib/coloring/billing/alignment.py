"""Which wordings explain which codes, by expectation-maximization over admissions.

An admission's wordings compete to explain each of its codes, and a wording that wins in other admissions wins more
here. The codes compete too: where "fever" explains R50.9, it explains less of the pneumonia that came with it.
An admission's own vote is left out, or a wording that occurs only there would explain everything.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from msc_lib.coloring.billing.links import number_pairs
from msc_lib.coloring.billing.settings import BillingSettings
from msc_lib.text.compiled import compiled
from msc_lib.text.ragged import bounds_of, row_of

Prior = Callable[[int, NDArray[np.int32]], NDArray[np.floating]]  # the chance that these wordings stand for this code
_FIRST_VOTE = 0.3


class Alignment(NamedTuple):
    """A row for each link. The counts are of admissions."""

    wording: NDArray[np.int32]
    code: NDArray[np.int32]
    prior: NDArray[np.float32]
    admissions: NDArray[np.int32]  # that have the wording
    billed: NDArray[np.int32]  # and the code too
    explained: NDArray[np.float32]  # and in which the wording is what explains the code

    @property
    def share(self) -> NDArray[np.float64]:
        return np.asarray((self.explained + self.prior) / (self.admissions + 1))

    @property
    def precision(self) -> NDArray[np.float64]:
        return np.asarray((self.billed + self.prior) / (self.admissions + 1))

    def take(self, rows: NDArray[np.bool_]) -> "Alignment":
        return Alignment._make(column[rows] for column in self)


def align(
    present: sparse.csr_array,
    billed: sparse.csr_array,
    prior_of: Prior,
    settings: BillingSettings,
    stems: NDArray[np.int32] | None = None,
) -> Alignment:
    """`present` is admissions x wordings, and `billed` admissions x codes. Wordings that share `stems` compete."""
    links, link, admission = _likely_links(present, billed, prior_of, settings)
    parts = links.wording[link, None] if stems is None else stems[links.wording[link]]
    is_stem = parts >= 0
    parts = np.where(is_stem, parts, parts[:, -1:])
    billing, stem_here = number_pairs(admission, links.code[link])[0], number_pairs(admission[:, None], parts)[0]
    prior, others = settings.prior_admissions * links.prior[link], links.admissions[link] - 1

    vote = np.full(len(link), _FIRST_VOTE)
    for turn in range(settings.rounds):
        chance = (np.bincount(link, vote)[link] - vote + prior) / (others + settings.prior_admissions)
        if turn:
            best = np.zeros(stem_here.max(initial=0) + 1)
            for column in stem_here.T:
                np.maximum.at(best, column, chance)
            chance *= (chance / best[stem_here].max(axis=1)) ** settings.competition
        # Any one wording is enough to explain a code (a noisy OR), so two that both do each get a vote.
        none = np.exp(np.bincount(billing, np.log1p(-chance))) * (1 - settings.unexplained)
        vote = chance / (1 - none[billing])
    # "Has fever" may take the vote from "fever", so a wording also gets some of the vote that all its stems have won.
    stem_of_code = number_pairs(billing[:, None], parts)[0]
    won = np.bincount(stem_of_code.ravel(), (vote[:, None] * is_stem).ravel())
    vote += settings.inheritance * (np.minimum(won[stem_of_code].min(axis=1), 1) - vote)
    return links._replace(explained=np.bincount(link, vote, len(links.code)).astype(np.float32))


def _likely_links(
    present: sparse.csr_array, billed: sparse.csr_array, prior_of: Prior, settings: BillingSettings
) -> tuple[Alignment, NDArray[np.int64], NDArray[np.int32]]:
    """The links worth weighing, and a row for each admission that has both ends of one: the link and the admission."""
    bounds, wordings = present.indptr.astype(np.int64), present.indices.astype(np.int32, copy=False)
    using = np.bincount(wordings, minlength=present.shape[1]).astype(np.int32)
    scratch, by_code = np.zeros(len(using), np.int32), billed.tocsc()
    columns = []
    for code, admissions in enumerate(np.split(by_code.indices.astype(np.int32), by_code.indptr[1:-1])):
        wording, count = _count(admissions, bounds, wordings, scratch)
        prior = prior_of(code, wording)
        # Most of an admission's wordings are rare and unlike the code's names, so they go before the dearer tests.
        possible = np.flatnonzero((count >= settings.least_admissions) | (prior > settings.weak_prior))
        wording, count, prior = wording[possible], count[possible], prior[possible]
        precision = count / using[wording]
        chance = settings.least_lift * len(admissions) / present.shape[0]
        by_counts = (count >= settings.least_admissions) & (precision > max(chance, settings.least_precision))
        kept = np.flatnonzero(
            by_counts | (prior > settings.weak_prior) & (precision > chance) | (prior > settings.strong_prior)
        )
        if len(kept) > settings.links_per_code:
            promise = prior[kept] + (count[kept] - 1) * (precision[kept] - chance) / np.sqrt(count[kept])
            kept = kept[np.argsort(-promise, kind="stable")[: settings.links_per_code]]
        wording, count = wording[kept], count[kept]
        where = _admissions_with(admissions, bounds, wordings, wording, bounds_of(count), scratch)
        columns.append((wording, np.full(len(kept), code, np.int32), prior[kept].astype(np.float32), count, where))
    wording, code_of, prior, count, where = map(np.concatenate, zip(*columns, strict=True))
    links = Alignment(wording, code_of, prior, using[wording], count, np.zeros(len(count), np.float32))
    return links, row_of(bounds_of(count)).astype(np.int64), where


@compiled()
def _count(
    admissions: NDArray[np.int32], bounds: NDArray[np.int64], wordings: NDArray[np.int32], scratch: NDArray[np.int32]
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """The wordings of these admissions, and in how many of them each is. `scratch` is zero before and after."""
    found, size = np.empty((bounds[admissions + 1] - bounds[admissions]).sum() + 1, np.int32), 0
    for admission in admissions:
        for wording in wordings[bounds[admission] : bounds[admission + 1]]:
            found[size] = wording
            size += scratch[wording] == 0
            scratch[wording] += 1
    counts = scratch[found[:size]]
    scratch[found[:size]] = 0
    return found[:size], counts


@compiled()
def _admissions_with(
    admissions: NDArray[np.int32],
    bounds: NDArray[np.int64],
    wordings: NDArray[np.int32],
    wanted: NDArray[np.int32],
    wanted_bounds: NDArray[np.int64],
    scratch: NDArray[np.int32],
) -> NDArray[np.int32]:
    """For each wanted wording in turn, those of these admissions that have it."""
    found = np.empty(wanted_bounds[-1], np.int32)
    scratch[wanted] = wanted_bounds[:-1] + 1  # the next free place, plus one
    for admission in admissions:
        for wording in wordings[bounds[admission] : bounds[admission + 1]]:
            if scratch[wording]:
                found[scratch[wording] - 1] = admission
                scratch[wording] += 1
    scratch[wanted] = 0
    return found
