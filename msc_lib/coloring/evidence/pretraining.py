"""Learns the lexicon, before the network trains: above all, which subwords speak for which chapter in ICD's titles."""

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import expit
from torch.nn.functional import binary_cross_entropy_with_logits

from msc_lib.coloring.bags import Bags
from msc_lib.coloring.evidence.lexicon import Lexicon
from msc_lib.coloring.evidence.network import pool
from msc_lib.coloring.evidence.shape import CHAPTER_COUNT, RESTING_LOGIT
from msc_lib.coloring.evidence.table import Table
from msc_lib.coloring.evidence.word_rows import RowAdagrad, WordRows
from msc_lib.coloring.settings import PretrainingSettings, WeakLabelSettings
from msc_lib.coloring.subwords import Subwords
from msc_lib.coloring.titles import Titles
from msc_lib.text.ragged import row_of, spread
from msc_lib.text.speller import Speller
from msc_lib.text.words import UNKNOWN, Words


def learn_lexicon(titles: Titles, bags: Bags, settings: PretrainingSettings) -> Lexicon:
    """The numbers are scaled to be near 1, as the phrase stage's inputs should be."""
    counts = np.log1p(np.column_stack([titles.categories_using, titles.procedures_using])) / 3
    subwords = Subwords.of(titles.tokens.words)
    icd_use = Table.of_words(subwords, np.column_stack([counts, titles.largest_share]))
    # One admission is left out of the count, so that a word seen once looks like a word that serving meets anew.
    percent = 100 * np.maximum(bags.bags_using - 1, 0) / len(bags)
    note_use = Table.of_words(bags.subwords, np.log1p(percent)[:, None] / 2)
    evidence = learn_from_titles(titles, settings)
    strong = np.flatnonzero(evidence.look_up(subwords).max(axis=1) > settings.spelling_evidence)
    speller = Speller(titles.tokens.words.take(strong[np.argsort(-titles.categories_using[strong], kind="stable")]))
    return Lexicon(evidence, icd_use, note_use, _learn_topics(bags, settings), speller)


def chances_by_icd(words: Words, titles: Titles, evidence: Table, settings: WeakLabelSettings) -> NDArray[np.float32]:
    """Words x chapters: the chance that a word is evidence, judged by ICD's titles alone. Weak labels start from it."""
    in_titles = titles.tokens.words.find(words)
    bonus = settings.whole_title_bonus * np.where(in_titles == UNKNOWN, 0, titles.largest_share[in_titles] - 0.5)
    return np.asarray(expit(evidence.look_up(Subwords.of(words)) + (RESTING_LOGIT + bonus)[:, None]), np.float32)


def learn_from_titles(titles: Titles, settings: PretrainingSettings) -> Table:
    """By subword: its evidence for each chapter."""
    tokens, chosen = titles.tokens, titles.varied(settings.titles_per_word)
    rows = WordRows(Subwords.of(tokens.words), extra=0, dropout=settings.dropout)
    optimizer = RowAdagrad(rows, settings.learning_rate)
    for _ in range(settings.epochs):
        for shuffled in torch.randperm(len(chosen)).split(settings.titles_per_step):
            batch = chosen[shuffled.numpy()]
            positions, bounds = spread(tokens.bounds[batch], tokens.bounds[batch + 1])
            words, word = np.unique(tokens.word[positions], return_inverse=True)
            logits = rows(words).index_select(0, torch.from_numpy(word)) + RESTING_LOGIT
            pooled = pool(logits, torch.from_numpy(row_of(bounds)).long(), len(batch), sharpness=1)
            truth = torch.from_numpy(titles.chapter[batch, None] == np.arange(CHAPTER_COUNT)).float()
            optimizer.zero_grad()
            binary_cross_entropy_with_logits(pooled, truth, reduction="sum").backward()
            optimizer.step()
    _raise_one_word_titles(rows.eval(), titles, settings)
    return rows.to_table()


def _raise_one_word_titles(rows: WordRows, titles: Titles, settings: PretrainingSettings) -> None:
    """Long titles leave "fracture" little evidence, as other words explain them. A title of one word restores it."""
    single = np.flatnonzero((np.diff(titles.tokens.bounds) == 1) & (titles.chapter >= 0))
    words, first = np.unique(titles.tokens.word[titles.tokens.bounds[single]], return_index=True)
    chapter = torch.from_numpy(titles.chapter[single[first], None]).long()
    optimizer = torch.optim.SGD(rows.parameters(), settings.one_word_rate)
    for _ in range(settings.one_word_steps):
        optimizer.zero_grad()
        (settings.one_word_evidence - rows(words).gather(1, chapter)).relu().square().sum().backward()
        optimizer.step()


def _learn_topics(bags: Bags, settings: PretrainingSettings) -> Table:
    """By word: a ridge regression from each admission's words, weighted by their rarity, to its chapters.

    A note's topic moves the chapters whose evidence is doubtful, and colors nothing.
    """
    rarity = np.log(len(bags) / np.maximum(bags.bags_using, 1), dtype=np.float32)
    rarity *= (bags.bags_using > 1) & ~bags.words.is_number
    vectors = bags.word_counts.sign().astype(np.float32)
    vectors.data *= rarity[vectors.indices]
    vectors.data /= np.repeat(np.sqrt(vectors.power(2).sum(axis=1)) + 1e-6, np.diff(vectors.indptr))
    size, ridge = len(bags), settings.topic_ridge
    kernel = LinearOperator((size, size), lambda dual: vectors @ (dual @ vectors) + ridge * dual, dtype=np.float32)
    centered = (bags.targets - bags.targets.mean(axis=0)).astype(np.float32)
    weights = np.column_stack(
        [cg(kernel, chapter, rtol=settings.topic_tolerance)[0] @ vectors for chapter in centered.T]
    )
    return Table.of_words(bags.subwords, weights * rarity[:, None])
