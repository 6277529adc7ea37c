"""Learns a site's words from its notes. The labels are free: the sentences whose own words or header are sure."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.billing.serving import Found
from msc_lib.icd.chapters import CHAPTERS
from msc_lib.passages.finder import PassageFinder
from msc_lib.passages.lexicon import cue_words
from msc_lib.passages.site_words import SiteWords
from msc_lib.passages.weights import LIST
from msc_lib.text.ragged import spread
from msc_lib.text.stop_list import STOP_LIST
from msc_lib.text.words import UNKNOWN, Words

_SURE = 1.0  # the evidence that labels a sentence
_SHORTEST_WORD = 3
_FEWEST_PATIENTS = 5
_DOUBT = 2  # each word is taken to have been seen in this many more patients, with no chapter
_LEAST_PURITY = 0.65  # 0 for a word that goes with the chapter as often as any word does, and 1 for always
_STOP_WORDS = Words.of(STOP_LIST)


class _Tally(NamedTuple):
    word_hash: NDArray[np.uint64]
    patients: NDArray[np.float32]
    chapters: NDArray[np.float32]  # words x chapters: summed over patients, the share of the word's uses


def learn_site_words(finder: PassageFinder, batches: Iterable[tuple[Found, NDArray[np.int64]]]) -> SiteWords:
    """Each batch comes with the patient of each note. A patient counts once, however often a text is copied forward."""
    tallies = [_tally(finder, found, patient) for found, patient in batches]
    total = _summed(_Tally(*map(np.concatenate, zip(*tallies, strict=True))))
    usual = total.chapters.sum(axis=0) / (total.patients.sum() + _DOUBT)
    purity = (total.chapters / (total.patients[:, None] + _DOUBT) - usual) / (1 - usual)
    kept = (total.patients >= _FEWEST_PATIENTS) & (purity.max(axis=1) >= _LEAST_PURITY)
    return SiteWords(total.word_hash[kept], purity[kept].argmax(axis=1).astype(np.int8))


def _tally(finder: PassageFinder, found: Found, patient: NDArray[np.int64]) -> _Tally:
    notes, (sentences, reading) = found.notes, finder.read(found)
    evidence = np.maximum(reading.evidence, reading.headers[reading.outline.section])
    labels = evidence[:, : len(CHAPTERS)] >= _SURE
    # An unknown drug on its own line of a list speaks neither for a chapter nor against one.
    in_list = reading.outline.kind[reading.outline.section] == LIST
    says_something = labels.any(axis=1) | ~in_list

    token = np.flatnonzero(_is_unknown(found))
    sentence = np.searchsorted(sentences.first, token, side="right") - 1
    token, sentence = token[says_something[sentence]], sentence[says_something[sentence]]
    word = notes.tokens.word[token]
    pair = np.unique(patient, return_inverse=True)[1][notes.note[token]] << 32 | word
    _, pair, uses = np.unique(pair, return_inverse=True, return_counts=True)
    share = (1 / uses[pair]).astype(np.float32)
    return _summed(_Tally(notes.tokens.words.hashes[word], share, labels[sentence] * share[:, None]))


def _is_unknown(found: Found) -> NDArray[np.bool_]:
    """For each token, whether it could be a cue, and is part of no cue or segment yet."""
    words, cues = found.notes.tokens.words, cue_words().find(found.notes, found.notes.is_name)
    may_be_cue = (np.diff(words.bounds) >= _SHORTEST_WORD) & ~words.is_number & (_STOP_WORDS.find(words) == UNKNOWN)
    unknown = may_be_cue[found.notes.tokens.word] & ~found.notes.is_name
    unknown[found.mentions.tokens()] = unknown[spread(cues.first, cues.after)[0]] = False
    return np.asarray(unknown)


def _summed(tally: _Tally) -> _Tally:
    """One row for each word, in order of hash."""
    order = np.argsort(tally.word_hash, kind="stable")
    hashes, first = np.unique(tally.word_hash[order], return_index=True)
    # Rounded, since a patient's shares add up to 1 only roughly.
    patients = np.add.reduceat(tally.patients[order], first).round()
    return _Tally(hashes, patients, np.add.reduceat(tally.chapters[order], first))
