"""Scores each sentence for each chapter, from its own evidence and that of the note around it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msc_lib.icd.chapters import CHAPTERS
from msc_lib.passages.layout import SECTION, SENTENCE, Outline
from msc_lib.passages.lexicon import ROUTINE
from msc_lib.passages.weights import REASON, SURVEY, Weights
from msc_lib.sections.result import ABSENT
from msc_lib.text.compiled import njit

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


@njit(cache=True, nogil=True)
def log_odds(reading: Reading, weights: Weights) -> Floats:
    """Sentences x chapters. They are linear in the weights."""
    odds = np.full((len(reading.begins), _CHAPTERS), NEVER, np.float32)
    for note in range(len(reading.bounds) - 1):
        _score_note(reading, weights, reading.bounds[note], reading.bounds[note + 1], odds)
    return odds


@njit(cache=True, nogil=True)
def _score_note(reading: Reading, weights: Weights, first: int, after: int, odds: Floats) -> None:
    evidence, begins, sections = reading.evidence[first:after], reading.begins[first:after], reading.outline.section
    sure, surest, second = _sureness(evidence)
    kinds = reading.outline.kind[sections[first:after]]
    in_theme = np.where(kinds == SURVEY, _SURVEY_SHARE, 1 + _SURVEY_SHARE)
    in_reason = (kinds == REASON) | (np.arange(len(kinds)) < _OPENING_SENTENCES)
    all_themes, all_reasons = (surest * in_theme).sum(), (surest * in_reason).sum()
    routine, words = sure[ROUTINE], reading.words[first:after]
    length = np.log1p(np.minimum(words, _LONG_SENTENCE))
    companions = _companions(sure)
    for chapter in range(_CHAPTERS):
        own = sure[chapter]
        themes, reasons = (own * in_theme).sum(), (own * in_reason).sum()
        if themes == 0:
            continue
        before, behind = _carried(own, surest, begins, 1), _carried(own, surest, begins, -1)
        header = 0.0
        for at in range(len(own)):
            if begins[at] == SECTION:
                header = _header_evidence(reading, sections[first + at], chapter)
            kind, unsure = kinds[at], 1 - own[at]
            other = second[at] if own[at] == surest[at] else surest[at]
            elsewhere = themes - own[at] * in_theme[at]
            odds[first + at, chapter] = (
                weights.bias
                + weights.amount * (np.log1p(evidence[at, chapter] / _NO_EVIDENCE) if own[at] else 0)
                + weights.own[kind] * own[at]
                + weights.firm * own[at] ** 4
                + weights.neighbor[kind] * unsure * max(before[at], behind[at])
                + weights.theme[kind] * themes / (all_themes + 1)
                + weights.between * unsure * np.sqrt(before[at] * behind[at])
                + weights.header * header
                + weights.companion * unsure * companions[chapter, at]
                + weights.cause * _IS_CAUSE[chapter] * other * reasons / (all_reasons + 1)
                + weights.elsewhere * unsure * (1 - other) * (1 - routine[at]) * elsewhere / (elsewhere + 2)
                + weights.other_chapter * other
                + weights.routine * routine[at]
                + weights.routine_neighbors * unsure * (routine[max(at - 1, 0)] + routine[min(at + 1, len(own) - 1)])
                + weights.length * unsure * length[at]
                + weights.wordless * (words[at] == 0)
            )


@njit(cache=True, nogil=True)
def _sureness(evidence: Floats) -> tuple[Floats, Floats, Floats]:
    """Subjects x sentences, from 0 to 1. Then each sentence's highest and second highest among the chapters."""
    sure = np.zeros(evidence.shape[::-1], np.float32)
    surest, second = np.zeros((2, len(evidence)), np.float32)
    for at in range(len(evidence)):
        for subject in range(len(sure)):
            if evidence[at, subject]:
                sure[subject, at] = 1 - np.exp(-evidence[at, subject])
                if subject != ROUTINE:
                    second[at] = max(second[at], min(surest[at], sure[subject, at]))
                    surest[at] = max(surest[at], sure[subject, at])
    return sure, surest, second


@njit(cache=True, nogil=True)
def _carried(own: Floats, surest: Floats, begins: NDArray[np.int8], step: int) -> Floats:
    """For each sentence, what reaches it of the evidence before it (step 1) or after it (step -1) in its section."""
    carried, left = np.zeros(len(own), np.float32), 0.0
    for at in range(1, len(own)) if step > 0 else range(len(own) - 2, -1, -1):
        last, crossed = at - step, begins[max(at, at - step)]
        left = max(own[last], left * _PAST_SENTENCE * (1 - (1 - _PAST_EVIDENCE) * surest[last]))
        left *= 1 if crossed == SENTENCE else 0 if crossed == SECTION else _PAST_BREAK
        carried[at] = left
    return carried


@njit(cache=True, nogil=True)
def _header_evidence(reading: Reading, section: int, chapter: int) -> float:
    """From 0 to 1, in the header of this section or of one around it."""
    most = 0.0
    while section != ABSENT:
        most, section = max(most, reading.headers[section, chapter]), reading.outline.parent[section]
    return float(1 - np.exp(-most))


@njit(cache=True, nogil=True)
def _companions(sure: Floats) -> Floats:
    """Chapters x sentences: how often the note's other sentences pair the chapter with one of this sentence's."""
    count = sure.shape[1]
    pairs, totals = np.zeros((_CHAPTERS, _CHAPTERS)), np.zeros(_CHAPTERS)
    companions, firm = np.zeros((_CHAPTERS, count), np.float32), np.zeros(_CHAPTERS)
    for counted in (False, True):
        for at in range(count):
            firm_chapters = 0.0
            for chapter in range(_CHAPTERS):
                firm[chapter] = sure[chapter, at] ** 2
                firm_chapters += firm[chapter]
            share = 1 / max(firm_chapters - 1, 1) ** 2  # a list of many diseases pairs none of them
            for known in range(_CHAPTERS):
                if not firm[known]:
                    continue
                totals[known] += 0 if counted else firm[known]
                for chapter in range(_CHAPTERS):
                    pair = share * firm[known] * firm[chapter]
                    if not counted:
                        pairs[known, chapter] += pair
                    elif chapter != known:
                        rate = (pairs[known, chapter] - pair) / (totals[known] - firm[known] + 1)
                        companions[chapter, at] = max(companions[chapter, at], sure[known, at] * rate)
    return companions
