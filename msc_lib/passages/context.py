"""Scores each sentence for each chapter, from its own evidence and that of the note around it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msc_lib.icd.chapters import CHAPTERS
from msc_lib.passages.layout import SECTION, SENTENCE, Outline
from msc_lib.passages.lexicon import ROUTINE
from msc_lib.passages.weights import REASON, SURVEY, Weights
from msc_lib.sections.result import ABSENT
from msc_lib.text.compiled import compiled

Floats = NDArray[np.float32]
NEVER = -100.0  # the log-odds of a chapter for which the whole note has no evidence

_CHAPTERS = len(CHAPTERS)
# These chapters name a cause. Their diseases lie in the organs of the other chapters.
_CAUSES = ("Infectious", "Neoplasms", "Pregnancy", "Congenital", "Perinatal", "Injury")
_IS_CAUSE = np.array([chapter.name in _CAUSES for chapter in CHAPTERS])
_NO_EVIDENCE = 0.03  # stands for 0 in a logarithm
# What is left of a neighbor's evidence after one more sentence, after one about something else, and after a break.
_PAST_SENTENCE, _PAST_EVIDENCE, _PAST_BREAK = 0.8, 0.3, 0.3
_LONG_SENTENCE = 40  # words
_OPENING_SENTENCES = 2  # they give a note's reason, whatever their section
_SURVEY_SHARE = 0.1  # an examination names every organ, whatever the note is about


class Reading(NamedTuple):
    """What a batch's sentences say by themselves."""

    bounds: NDArray[np.int64]  # of each note's sentences
    evidence: Floats  # sentences x subjects
    headers: Floats  # sections x subjects
    outline: Outline
    begins: NDArray[np.int8]
    words: NDArray[np.int64]  # of each sentence, without its numbers and its header


class _Clues(NamedTuple):
    """Sentences x subjects. All but `amount` lie between 0 and 1."""

    amount: Floats  # the logarithm of the sentence's own evidence
    sure: Floats  # how sure that evidence is
    before: Floats  # what reaches the sentence of the evidence before it in its section
    behind: Floats  # and of that after it
    companion: Floats  # how often the note's other sentences pair the chapter with one of this sentence's


class _Traits(NamedTuple):
    """A column for each sentence."""

    kind: NDArray[np.int8]  # of its section
    section: NDArray[np.int32]
    surest: Floats  # the highest of `sure` among the chapters
    second: Floats  # and the second highest
    length: Floats  # the logarithm of its words


def log_odds(reading: Reading, weights: Weights) -> Floats:
    """Sentences x chapters. They are linear in the weights."""
    evidence, outline, count = reading.evidence, reading.outline, len(reading.begins)
    sure = 1 - np.exp(-evidence)
    before, behind, companion = np.zeros((3, *sure.shape), np.float32)
    surest, second = np.zeros((2, count), np.float32)
    _rank(sure, surest, second)
    _carry(sure, surest, reading.begins, 1, before)
    _carry(sure, surest, reading.begins, -1, behind)
    _pair(sure, reading.bounds, companion, np.empty((_CHAPTERS, _CHAPTERS)), np.empty(_CHAPTERS))
    clues = _Clues(np.log(1 + evidence / _NO_EVIDENCE), sure, before, behind, companion)
    length = np.log1p(np.minimum(reading.words, _LONG_SENTENCE), dtype=np.float32)
    traits = _Traits(outline.kind.take(outline.section), outline.section, surest, second, length)
    odds = np.full((count, _CHAPTERS), NEVER, np.float32)
    by_kind = np.array([weights.own, weights.neighbor, weights.theme]).T.copy()  # a loop is slow to index a tuple
    _score(reading.bounds, clues, traits, _in_headers(reading), weights, by_kind, odds)
    return odds


def _in_headers(reading: Reading) -> Floats:
    """Sections x subjects, from 0 to 1: the evidence in the header of the section or of one around it."""
    most, parent = reading.headers.copy(), reading.outline.parent
    inner = outer = np.arange(len(parent))
    while len(nested := (parent[outer] != ABSENT).nonzero()[0]):
        inner, outer = inner[nested], parent[outer[nested]]
        most[inner] = np.maximum(most[inner], reading.headers[outer])
    return 1 - np.exp(-most)


@compiled(allocates=False, error_model="numpy")
def _score(
    bounds: NDArray[np.int64],
    clues: _Clues,
    traits: _Traits,
    headers: Floats,
    weights: Weights,
    by_kind: NDArray[np.float64],
    odds: Floats,
) -> None:
    (amount, sure, before, behind, companion), (kinds, section, surest, second, length) = clues, traits
    for note in range(len(bounds) - 1):
        first, after = bounds[note], bounds[note + 1]
        all_themes, all_reasons = _themes_and_reasons(surest[first:after], kinds[first:after])
        for chapter in range(_CHAPTERS):
            themes, reasons = _themes_and_reasons(sure[first:after, chapter], kinds[first:after])
            if themes == 0:
                continue
            theme, cause = themes / (all_themes + 1), _IS_CAUSE[chapter] * reasons / (all_reasons + 1)
            for at in range(first, after):
                kind, own, routine = kinds[at], sure[at, chapter], sure[at, ROUTINE]
                own_weight, neighbor_weight, theme_weight = by_kind[kind, 0], by_kind[kind, 1], by_kind[kind, 2]
                unsure, other = 1 - own, second[at] if own == surest[at] else surest[at]
                elsewhere = themes - own * _share_in_theme(kind)
                routine_neighbors = sure[max(at - 1, first), ROUTINE] + sure[min(at + 1, after - 1), ROUTINE]
                odds[at, chapter] = (
                    weights.bias
                    + weights.amount * amount[at, chapter]
                    + own_weight * own
                    + weights.firm * own**4
                    + neighbor_weight * unsure * max(before[at, chapter], behind[at, chapter])
                    + theme_weight * theme
                    + weights.between * unsure * np.sqrt(before[at, chapter] * behind[at, chapter])
                    + weights.header * headers[section[at], chapter]
                    + weights.companion * unsure * companion[at, chapter]
                    + weights.cause * other * cause
                    + weights.elsewhere * unsure * (1 - other) * (1 - routine) * elsewhere / (elsewhere + 2)
                    + weights.other_chapter * other
                    + weights.routine * routine
                    + weights.routine_neighbors * unsure * routine_neighbors
                    + weights.length * unsure * length[at]
                    + weights.wordless * (length[at] == 0)
                )


@compiled()
def _themes_and_reasons(sure: Floats, kinds: NDArray[np.int8]) -> tuple[float, float]:
    """Sums over a note's sentences: over all of them, and over those that give the note's reason."""
    themes = reasons = 0.0
    for at in range(len(sure)):
        themes += sure[at] * _share_in_theme(kinds[at])
        reasons += sure[at] * ((kinds[at] == REASON) | (at < _OPENING_SENTENCES))
    return themes, reasons


@compiled()
def _share_in_theme(kind: int) -> float:
    return _SURVEY_SHARE + (kind != SURVEY)


@compiled(allocates=False)
def _rank(sure: Floats, surest: Floats, second: Floats) -> None:
    for at in range(len(sure)):
        best = next_best = np.float32(0)
        for chapter in range(_CHAPTERS):
            next_best = max(next_best, min(best, sure[at, chapter]))
            best = max(best, sure[at, chapter])
        surest[at], second[at] = best, next_best


@compiled(allocates=False)
def _carry(sure: Floats, surest: Floats, begins: NDArray[np.int8], step: int, carried: Floats) -> None:
    """Passes the evidence on to later sentences (step 1) or to earlier ones (step -1). A note begins a section."""
    for later in range(1, len(sure)):
        at = later if step > 0 else len(sure) - 1 - later
        last, crossed = at - step, begins[max(at, at - step)]
        if crossed != SECTION:
            fading = np.float32(_PAST_SENTENCE * (1 - (1 - _PAST_EVIDENCE) * surest[last]))
            passing = np.float32(1 if crossed == SENTENCE else _PAST_BREAK)
            for chapter in range(_CHAPTERS):
                carried[at, chapter] = max(sure[last, chapter], carried[last, chapter] * fading) * passing


@compiled(allocates=False, error_model="numpy")
def _pair(
    sure: Floats, bounds: NDArray[np.int64], companion: Floats, pairs: NDArray[np.float64], totals: NDArray[np.float64]
) -> None:
    """Fills in `companion`. A first pass over each note counts its `pairs` of chapters and their `totals`."""
    for note in range(len(bounds) - 1):
        for known in range(_CHAPTERS):
            totals[known] = 0
            for chapter in range(_CHAPTERS):
                pairs[known, chapter] = 0
        for counted in (False, True):
            for at in range(bounds[note], bounds[note + 1]):
                own, firm_chapters = sure[at], 0.0
                for chapter in range(_CHAPTERS):
                    firm_chapters += own[chapter] ** 2
                share = 1 / max(firm_chapters - 1, 1) ** 2  # a list of many diseases pairs none of them
                for known in range(_CHAPTERS):
                    firm = own[known] ** 2
                    if not firm:
                        continue
                    if counted:
                        scale = own[known] / (totals[known] - firm + 1)
                        for chapter in range(_CHAPTERS):
                            elsewhere = pairs[known, chapter] - share * firm * own[chapter] ** 2
                            companion[at, chapter] = max(companion[at, chapter], np.float32(scale * elsewhere))
                    else:
                        totals[known] += firm
                        for chapter in range(_CHAPTERS):
                            pairs[known, chapter] += share * firm * own[chapter] ** 2
                        pairs[known, known] = 0  # no chapter is its own companion
