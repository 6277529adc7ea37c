"""Learns a site's words from its notes. The labels are free: the sentences whose own words or header are sure."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.billing.serving import Found
from msc_lib.coloring.builtin.dictionary import load_dictionary
from msc_lib.coloring.builtin.spelling import known_spelling
from msc_lib.icd.chapters import CHAPTERS
from msc_lib.passages.finder import PassageFinder
from msc_lib.passages.lexicon import cue_words
from msc_lib.passages.site_words import SiteWords
from msc_lib.passages.weights import LIST
from msc_lib.text.ragged import spread
from msc_lib.text.stop_words import is_content
from msc_lib.text.word_memo import WordMemo
from msc_lib.text.words import Words

_SURE = 1.0  # the evidence that labels a sentence
_LINE_OF_A_LIST = 0.25  # an unknown drug alone on such a line says little against any chapter
_SHORTEST_WORD = 3
_FEWEST_PATIENTS = 5
_DOUBT = 2  # each word is taken to have been seen in this many more patients, with no chapter
_LEAST_PURITY = 0.65  # 0 for a word that goes with the chapter as often as any word does, and 1 for always


class _Tally(NamedTuple):
    word_hash: NDArray[np.uint64]
    patients: NDArray[np.float32]
    chapters: NDArray[np.float32]  # words x chapters: summed over patients, the share of the word's uses


def learn_site_words(finder: PassageFinder, batches: Iterable[tuple[Found, NDArray[np.int64]]]) -> SiteWords:
    """Each batch comes with the patient of each note. A patient counts once, however often a text is copied forward."""
    may_be_cue = WordMemo(_may_be_cue)
    tallies = [_tally(finder, found, patient, may_be_cue) for found, patient in batches]
    total = _summed(_Tally(*map(np.concatenate, zip(*tallies, strict=True))))
    usual = total.chapters.sum(axis=0) / (total.patients.sum() + _DOUBT)
    purity = (total.chapters / (total.patients[:, None] + _DOUBT) - usual) / (1 - usual)
    kept = (total.patients >= _FEWEST_PATIENTS) & (purity.max(axis=1) >= _LEAST_PURITY)
    return SiteWords(total.word_hash[kept], purity[kept].argmax(axis=1).astype(np.int8))


def _tally(finder: PassageFinder, found: Found, patient: NDArray[np.int64], may_be_cue: WordMemo[np.bool_]) -> _Tally:
    notes, (sentences, reading) = found.notes, finder.read(found)
    evidence = np.maximum(reading.evidence, reading.headers[reading.outline.section])
    labels = evidence[:, : len(CHAPTERS)] >= _SURE
    in_list = reading.outline.kind[reading.outline.section] == LIST
    weight = np.where(in_list & ~labels.any(axis=1), _LINE_OF_A_LIST, 1)

    token = np.flatnonzero(_is_unknown(found, may_be_cue(notes.tokens.words)))
    sentence = np.searchsorted(sentences.first, token, side="right") - 1
    word = notes.tokens.word[token]
    pair = np.unique(patient, return_inverse=True)[1][notes.note[token]] << 32 | word
    pair = np.unique(pair, return_inverse=True)[1]
    share = (weight[sentence] / np.maximum(np.bincount(pair, weight[sentence]), 1)[pair]).astype(np.float32)
    return _summed(_Tally(notes.tokens.words.hashes[word], share, labels[sentence] * share[:, None]))


def _may_be_cue(words: Words) -> NDArray[np.bool_]:
    # The vocabulary's own words, such as "lower" and "borderline", go with one chapter only in a site's templates.
    known = load_dictionary().symbols
    is_new = [
        len(each) >= _SHORTEST_WORD and each[0].isalpha() and not known_spelling(each, known) for each in words.strings
    ]
    return np.asarray(is_content(words) & np.array(is_new, np.bool_))


def _is_unknown(found: Found, may_be_cue: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """For each token, whether its word may be a cue, and it is part of no cue or segment yet."""
    cues = cue_words().find(found.notes, found.notes.is_name)
    unknown = may_be_cue[found.notes.tokens.word] & ~found.notes.is_name
    unknown[found.mentions.tokens()] = unknown[spread(cues.first, cues.after)[0]] = False
    return np.asarray(unknown)


def _summed(tally: _Tally) -> _Tally:
    """One row for each word, in order of hash."""
    order = np.argsort(tally.word_hash, kind="stable")
    hashes, first = np.unique(tally.word_hash[order], return_index=True)
    patients = np.add.reduceat(tally.patients[order], first).round(2)  # three thirds may add up to just under 1
    return _Tally(hashes, patients, np.add.reduceat(tally.chapters[order], first))
