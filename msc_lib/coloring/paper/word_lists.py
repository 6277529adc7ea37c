"""Pretrains the word vectors on each chapter's word lists, as the paper's conclusion proposes.

The first 17 numbers of a vector become the word's evidence for each chapter. The lists are the built-in vocabulary and
ICD's titles.
"""

import numpy as np
import torch
from numpy.typing import NDArray

from msc_lib.coloring.builtin.dictionary import UNKNOWN_SYMBOL, Dictionary, load_dictionary
from msc_lib.coloring.builtin.spelling import known_spelling
from msc_lib.coloring.evidence.pretraining import chances_by_icd, learn_from_titles
from msc_lib.coloring.paper.first_weights import FULL_EVIDENCE
from msc_lib.coloring.paper.shape import CHAPTER_COUNT
from msc_lib.coloring.paper.vectors import WordVectors
from msc_lib.coloring.result import PROBLEM, RELATED
from msc_lib.coloring.settings import CURRENT
from msc_lib.coloring.titles import load_titles
from msc_lib.text.batch import TextBatch
from msc_lib.text.characters import fold
from msc_lib.text.ragged import row_of
from msc_lib.text.stop_words import is_content
from msc_lib.text.tokens import tokenize
from msc_lib.text.words import Words

_RELATED_WEIGHT = 0.5  # of a drug or a test, beside 1 for a problem
_LEAST_EVIDENCE = 0.1  # for which a word that the notes lack is worth a vector


def with_word_lists(vectors: WordVectors, seed: int) -> WordVectors:
    """The lists' own words are added, so that a diagnosis counts even if no training note names it."""
    dictionary, titles = load_dictionary(), load_titles()
    listed = {*map(fold, dictionary.symbols), *titles.tokens.words.strings}.difference(vectors.words.strings)
    words = Words.of(vectors.words.strings + sorted(filter(str.isalnum, listed)))

    torch.manual_seed(seed)
    by_icd = chances_by_icd(words, titles, learn_from_titles(titles, CURRENT.pretraining), CURRENT.weak_labels)
    symbol = _symbols(words, dictionary)
    problem, related = _evidence_by_symbol(dictionary)[[PROBLEM, RELATED]][:, symbol]
    # ICD's evidence goes by letter n-grams, so it also reads words that are on no list, such as "neumonía".
    named = np.where(symbol[:, None] == UNKNOWN_SYMBOL, by_icd, (by_icd + problem) / 2)
    evidence = np.minimum(named + _RELATED_WEIGHT * related, 1)

    in_notes = np.arange(len(words)) < len(vectors.words)
    kept = np.flatnonzero(in_notes | (is_content(words) & (evidence.max(axis=1) > _LEAST_EVIDENCE)))
    values = np.pad(vectors.values, ((0, len(kept) - len(vectors.words)), (0, 0)))
    values[:, :CHAPTER_COUNT] = FULL_EVIDENCE * evidence[kept]
    return WordVectors(words.take(kept), values)


def _symbols(words: Words, dictionary: Dictionary) -> NDArray[np.intp]:
    symbols = dictionary.symbols
    return np.array([symbols.get(known_spelling(word, symbols) or "", UNKNOWN_SYMBOL) for word in words.strings])


def _evidence_by_symbol(dictionary: Dictionary) -> NDArray[np.float64]:
    """Kinds x symbols x chapters, from 0 to 1: "asthma" is a whole wording, and "failure" a part of many."""
    tokens, tables = tokenize(TextBatch(dictionary.terms)), dictionary.tables
    known = _symbols(tokens.words, dictionary)[tokens.word]
    counted = (known != UNKNOWN_SYMBOL) & is_content(tokens.words)[tokens.word]
    entry, symbol = row_of(tokens.bounds)[counted], known[counted]
    length, size = np.bincount(entry)[entry], max(dictionary.symbols.values()) + 1
    # Long wordings far outnumber short ones, and say less about each of their words.
    weight = 1 / length**4
    share = weight / np.bincount(symbol, weight)[symbol]

    colored = np.isin(tables.kind[entry], (PROBLEM, RELATED)) & (tables.chapter[entry] >= 0)
    cells = tables.kind[entry][colored], symbol[colored], tables.chapter[entry][colored]
    shares, most_of_a_wording = np.zeros((2, 2, size, CHAPTER_COUNT))
    np.add.at(shares, cells, share[colored])
    np.maximum.at(most_of_a_wording, cells, 1 / length[colored])
    return np.asarray(shares * most_of_a_wording)
