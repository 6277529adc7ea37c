"""Seeded bags with something to learn: Zipf-distributed filler, and words that give each bag's codes away."""

import numpy as np

from msc_lib.coloring.bags import Bags
from msc_lib.coloring.mentions import Mentions
from msc_lib.coloring.titles import Titles
from msc_lib.icd.chapters import CHAPTER_RANGES
from msc_lib.text.batch import TextBatch
from msc_lib.text.ragged import bounds_of, row_of
from msc_lib.text.tokens import SENTENCE, SPACE, tokenize
from msc_lib.text.words import Words

CODES = [f"9:{chapter_range[:3]}{last}" for chapter_range in CHAPTER_RANGES for last in range(4)]
_CHAPTER_OF_CODE = np.arange(len(CODES)) // 4
_TELLING_SHARE = 0.1


def _spellings(count: int) -> list[str]:
    """The first ones are the codes' titles."""
    rng = np.random.default_rng(0)
    return [row.tobytes().decode() for row in rng.integers(ord("a"), ord("z") + 1, (count, 8)).astype(np.uint8)]


def made_up_titles() -> Titles:
    return Titles(CODES, _CHAPTER_OF_CODE.astype(np.int8), tokenize(TextBatch(_spellings(len(CODES)))))


def made_up_bags(count: int, *, words: int = 20_000, mean_length: int = 200, seed: int = 0) -> Bags:
    rng = np.random.default_rng(seed)
    bounds = bounds_of(np.ceil(mean_length * rng.lognormal(-0.245, 0.7, count)).astype(np.int64))
    codes = rng.integers(len(CODES), size=(count, 3))
    filler = len(CODES) + ((words - len(CODES)) ** rng.random(bounds[-1])).astype(np.int32)
    telling = codes[row_of(bounds), rng.integers(3, size=bounds[-1])]
    boundary = np.where(rng.random(bounds[-1]) < 0.1, SENTENCE, SPACE).astype(np.uint8)
    boundary[bounds[:-1]] = SENTENCE
    return Bags(
        Words.of(_spellings(words)),
        np.where(rng.random(bounds[-1]) < _TELLING_SHARE, telling, filler).astype(np.int32),
        boundary,
        np.zeros(bounds[-1], np.bool_),
        Mentions.none(),
        bounds,
        np.arange(count + 1),
        np.bitwise_or.reduce(1 << _CHAPTER_OF_CODE[codes], axis=1).astype(np.int32),
        [[CODES[code] for code in sorted(set(row))] for row in codes.tolist()],
    )
