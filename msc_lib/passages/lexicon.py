"""Finds the words that tell what a sentence is about, and says which specialists a diagnosis code concerns."""

import tomllib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.builtin.spelling import known_spelling
from msc_lib.coloring.builtin.wordings import expand
from msc_lib.icd.chapters import CHAPTER_RANGES
from msc_lib.parsed import ParsedNotes
from msc_lib.text.compiled import compiled
from msc_lib.text.key_index import UNKNOWN, Buckets, KeyIndex, find_key
from msc_lib.text.ragged import bounds_of
from msc_lib.text.tokens import PAUSE
from msc_lib.text.word_memo import WordMemo
from msc_lib.text.words import EMPTY_HASH, Words, extend_hash

# What evidence can speak for: a chapter, or that the sentence is routine and concerns no specialist.
SUBJECTS = (*CHAPTER_RANGES, "routine")
ROUTINE = SUBJECTS.index("routine")
NONE, HINT, LIKELY, SURE = range(4)
Levels = NDArray[np.int8]  # one of the above for each subject

_FOLDER = Path(__file__).parent / "cues"
_LEVELS = {"hints": HINT, "likely": LIKELY, "sure": SURE}
_NO_SYMBOL = 0
_SHORTEST_STEM = 4


class CueMatches(NamedTuple):
    """In order and apart. Each has the tokens from `first` up to `after`."""

    first: NDArray[np.int32]
    after: NDArray[np.int32]
    cue: NDArray[np.int32]


class CueWords:
    """The cues of words.toml. `in_text` and `in_header` hold the levels of each cue."""

    def __init__(self) -> None:
        levels: dict[tuple[str, ...], Levels] = defaultdict(lambda: np.zeros((2, len(SUBJECTS)), np.int8))
        for subject, group, words in _listed_words():
            row = levels[words]
            if subject in SUBJECTS:
                its = row[int(group == "headers") :, SUBJECTS.index(subject)]
                np.maximum(its, _LEVELS.get(group, SURE), out=its)
        self._symbols = {word: at for at, word in enumerate(sorted({w for words in levels for w in words}), 1)}
        self._stems = {word for word in self._symbols if "*" in word}
        self._stem_edges = {
            stem[:_SHORTEST_STEM] if stem[-1] == "*" else stem[-_SHORTEST_STEM:] for stem in self._stems
        }
        plain = {words[0] for words, its in levels.items() if len(words) == 1 and its[0].any()}
        for word in self._symbols.keys() - self._stems:
            # A word that is listed only as a header or in a phrase keeps what it would mean otherwise: "pupils"
            # what "pupil" does, and "cardiac" what "cardi*" does.
            if word not in plain and (base := known_spelling(word.lower(), plain) or self._stem_of(word.lower())):
                np.maximum(levels[(word,)], levels[(base,)], out=levels[(word,)])
        # A cue's key is the hash of its symbols, as a word's is of its letters.
        symbols = np.array([self._symbols[word] for words in levels for word in words], np.uint32)
        keys = Words(symbols, bounds_of(np.array(list(map(len, levels))))).hashes
        order = np.argsort(keys)
        self._index, every = KeyIndex(keys[order]), np.arange(len(self._symbols) + 2)
        # For each symbol, the cue that is that symbol alone, or UNKNOWN.
        self._alone = self._index.find(Words(every[:-1].astype(np.uint32), every).hashes)
        self._longest = max(map(len, levels))
        self.in_text, self.in_header = np.array(list(levels.values()))[order].transpose(1, 0, 2)
        self._symbols_of = WordMemo(self._look_up)

    def find(self, notes: ParsedNotes, silent: NDArray[np.bool_]) -> CueMatches:
        """No cue has a token that is `silent`."""
        tokens = notes.tokens
        symbol = self._symbols_of(tokens.words).take(2 * tokens.word + (tokens.capitals > 1))
        symbol[silent] = _NO_SYMBOL
        matches = np.empty((3, len(symbol)), np.int32)
        count = _longest_matches(self._index.buckets, self._alone, self._longest, symbol, notes.boundary, matches)
        return CueMatches(*matches[:, :count].copy())

    def _look_up(self, words: Words) -> NDArray[np.int32]:
        return np.array(list(map(self._look_up_word, words.strings)), np.int32).reshape(-1, 2)

    def _look_up_word(self, word: str) -> tuple[int, int]:
        """Its symbol in lower case, and in capitals."""
        plain = self._symbols.get(known_spelling(word, self._symbols) or self._stem_of(word) or "", _NO_SYMBOL)
        return plain, self._symbols.get(word.upper(), plain)

    def _stem_of(self, word: str) -> str | None:
        """The longest beginning or ending that is a cue: "cardi*" or "*olol"."""
        if word[:_SHORTEST_STEM] not in self._stem_edges and word[-_SHORTEST_STEM:] not in self._stem_edges:
            return None
        for length in range(len(word), _SHORTEST_STEM - 1, -1):
            for stem in (f"{word[:length]}*", f"*{word[-length:]}"):
                if stem in self._stems:
                    return stem
        return None


@cache
def cue_words() -> CueWords:
    return CueWords()


def _listed_words() -> Iterator[tuple[str, str, tuple[str, ...]]]:
    """The subject, the group and the words of each cue."""
    for subject, groups in _read("words.toml").items():
        for group, line in groups.items():
            for wording in (each for pattern in line.split(";") for each in expand(pattern)):
                yield subject, group, tuple(wording.split())


@compiled(allocates=False)
def _longest_matches(
    cues: Buckets,
    alone: NDArray[np.int32],
    longest: int,
    symbol: NDArray[np.int32],
    boundary: NDArray[np.uint8],
    matches: NDArray[np.int32],
) -> int:
    """Writes each match down a column of `matches`, in the order of `CueMatches`, and gives their count."""
    count = start = 0
    while start < len(symbol):
        key, end, found = extend_hash(EMPTY_HASH, symbol[start]), start + 1, alone[symbol[start]]
        for last in range(start + 1, min(start + longest, len(symbol))):
            if (symbol[start] == _NO_SYMBOL) | (symbol[last] == _NO_SYMBOL) | (boundary[last] > PAUSE):
                break
            key = extend_hash(key, symbol[last])
            place = find_key(cues, key)
            if place != UNKNOWN:
                end, found = last + 1, place
        matches[0, count], matches[1, count], matches[2, count] = start, end, found
        count += found != UNKNOWN
        start = end
    return count


class CueCodes:
    """The code ranges of codes.toml."""

    def __init__(self) -> None:
        self._ranges_by_letter = defaultdict(list)
        for subject, groups in _read("codes.toml").items():
            for group, line in groups.items():
                for low, high in ((span.split("-")[0], span.split("-")[-1]) for span in line.split()):
                    for letter in range(ord(low[0]), ord(high[0]) + 1):
                        self._ranges_by_letter[chr(letter)].append((subject, _LEVELS[group], low, high))
        self.levels = lru_cache(maxsize=None)(self._levels)  # its keys are the vocabulary's and corrections' codes

    def _levels(self, code: str, chapter: int) -> bytes:
        """For a segment with this code ("" for none), which is colored with this chapter: a byte for each subject."""
        listed = [
            (subject, level)
            for subject, level, low, high in self._ranges_by_letter[code[:1]]
            if low <= code and code[: len(high)] <= high
        ]
        levels, most = dict.fromkeys(SUBJECTS, NONE), HINT if "vague" in dict(listed) else SURE
        for subject, level in [*listed, (SUBJECTS[chapter], SURE)]:
            if subject in levels:
                levels[subject] = min(max(level, levels[subject]), most)
        return bytes(levels.values())


def _read(name: str) -> Mapping[str, Mapping[str, str]]:
    return tomllib.loads((_FOLDER / name).read_text(encoding="utf-8"))
