"""Names of several words, such as "acute kidney injury", which belong to one chapter whatever each word suggests."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.evidence.shape import CHAPTER_COUNT
from msc_lib.coloring.settings import PretrainingSettings
from msc_lib.coloring.titles import SYNONYM, Titles, is_informative
from msc_lib.icd.chapters import NO_CHAPTER
from msc_lib.text.compiled import njit
from msc_lib.text.key_index import KeyIndex
from msc_lib.text.ragged import row_of, spread
from msc_lib.text.tokens import PAUSE
from msc_lib.text.words import UNKNOWN, Words, extend_hash

if TYPE_CHECKING:  # they import scipy, which serving need not wait for
    from msc_lib.coloring.bags import Bags
    from msc_lib.coloring.weak_labels.finder import TokenLabels

_SUBTYPE = re.compile(r"\w|ii|iv")  # as in "hepatitis B" and "stage 3"


@dataclass(frozen=True)
class Matches:
    """Names in a text, in order and not overlapping. Each has the tokens from `first` up to `after`."""

    first: NDArray[np.intp]
    after: NDArray[np.intp]
    name: NDArray[np.int32]  # index into `Names.keys`


@dataclass(frozen=True)
class Names:
    keys: NDArray[np.uint64]  # ascending: the hash of each name, and of each prefix of one
    chapter: NDArray[np.int8]  # NO_CHAPTER for a prefix that is no name itself

    @classmethod
    def of(cls, chapters: Mapping[tuple[int, ...], int]) -> "Names":
        """From the hashes of each name's words."""
        entries: dict[int, int] = {}
        for name, chapter in chapters.items():
            key = name[0]
            for word in name[1:]:
                entries.setdefault(key, NO_CHAPTER)
                key = int(extend_hash(np.uint64(key), np.uint64(word)))
            entries[key] = chapter
        keys = sorted(entries)
        return cls(np.array(keys, np.uint64), np.array([entries[key] for key in keys], np.int8))

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, NDArray[Any]]) -> "Names":
        return cls(tensors["names.keys"], tensors["names.chapter"])

    def to_tensors(self) -> dict[str, NDArray[Any]]:
        return {"names.keys": self.keys, "names.chapter": self.chapter}

    def chapters(self, words: Words, word: NDArray[np.int32], boundary: NDArray[np.uint8]) -> NDArray[np.int8]:
        """The chapter of the name that each token is in, or NO_CHAPTER."""
        found, chapter = self.find(words, word, boundary), np.full(len(word), NO_CHAPTER, np.int8)
        chapter[spread(found.first, found.after)[0]] = np.repeat(self.chapter[found.name], found.after - found.first)
        return chapter

    def find(self, words: Words, word: NDArray[np.int32], boundary: NDArray[np.uint8]) -> Matches:
        """Of two that overlap, the one that begins first wins, and then the longer."""
        first = np.flatnonzero((self._index.find(words.hashes) != UNKNOWN).take(word[:-1]) & (boundary[1:] < PAUSE))
        name, after = np.full(len(first), UNKNOWN, np.int32), first.copy()
        growing, at, keys = np.arange(len(first)), first, words.hashes[word[first]]
        while len(growing):
            at = at + 1
            entry = self._index.find(_extend(keys, words.hashes, word, boundary, at))
            known = np.flatnonzero(entry != UNKNOWN)
            growing, at, keys, entry = growing[known], at[known], keys[known], entry[known]
            whole = self.chapter[entry] >= 0
            name[growing[whole]], after[growing[whole]] = entry[whole], at[whole] + 1
        found = np.flatnonzero(name != UNKNOWN)
        found = found[first[found] >= np.append(0, np.maximum.accumulate(after[found]))[:-1]]
        return Matches(first[found], after[found], name[found])

    @cached_property
    def _index(self) -> KeyIndex:
        return KeyIndex(self.keys)


@njit(cache=True, nogil=True)
def _extend(
    keys: NDArray[np.uint64],
    hashes: NDArray[np.uint64],
    word: NDArray[np.int32],
    boundary: NDArray[np.uint8],
    at: NDArray[np.intp],
) -> NDArray[np.uint64]:
    """Adds the tokens `at` to the keys, in place. Punctuation leaves a key that no name has."""
    for index, token in enumerate(at):
        joined = token < len(word) and boundary[token] < PAUSE
        keys[index] = extend_hash(keys[index], hashes[word[token]]) if joined else np.uint64(0)
    return keys


def collect_names(titles: Titles, settings: PretrainingSettings) -> Names:
    """The synonyms, and the titles without their boilerplate. A name that ICD has in two chapters is left out."""
    tokens = titles.tokens
    strings, hashes = tokens.words.strings, tokens.words.hashes.tolist()
    informative, word, bounds = is_informative(tokens.words).tolist(), tokens.word.tolist(), tokens.bounds.tolist()
    plurals = Words.of([f"{each}s" for each in strings]).hashes.tolist()
    (possessive,) = Words.of(["s"]).hashes.tolist()
    official: dict[tuple[int, ...], set[int]] = defaultdict(set)
    synonyms: dict[tuple[int, ...], int] = {}
    for title, (code, chapter) in enumerate(zip(titles.codes, titles.chapter.tolist(), strict=False)):
        name = word[bounds[title] : bounds[title + 1]]
        if not code.startswith(SYNONYM):
            name = _without_boilerplate(name, strings, informative)
        if not 2 <= len(name) <= settings.longest_name:
            continue
        *start, last = (hashes[each] for each in name)
        bare = [each for each in start if each != possessive]
        for form in ((*start, last), (*start, plurals[name[-1]]), (*bare, last)):
            if code.startswith(SYNONYM):
                synonyms[form] = chapter
            else:
                official[form].add(chapter)
    return Names.of({name: min(each) for name, each in official.items() if len(each) == 1} | synonyms)


def _without_boilerplate(title: list[int], strings: list[str], informative: list[bool]) -> list[int]:
    """Makes "urinary tract infection" of "Urinary tract infection, site not specified"."""
    end = next((at for at, each in enumerate(title) if strings[each] == "without"), len(title))
    kept = [at for at in range(end) if informative[title[at]] and strings[title[at]] != "other"]
    if not kept:
        return []
    after = kept[-1] + 1
    return title[kept[0] : after + (after < end and _SUBTYPE.fullmatch(strings[title[after]]) is not None)]


def move_to_billed_chapters(names: Names, bags: "Bags", labels: "TokenLabels", settings: PretrainingSettings) -> Names:
    """Moves each name to the chapter that most of its weak labels have, so that the site's billing overrules ICD."""
    found = names.find(bags.words, bags.word, bags.boundary)
    at, bounds = spread(found.first, found.after)
    mention, votes = row_of(bounds), np.zeros((len(names.keys), CHAPTER_COUNT))
    np.add.at(votes, (found.name[mention], labels.chapter[at]), labels.strength[at] / np.diff(bounds)[mention])
    votes[np.arange(len(votes)), names.chapter] += settings.name_prior_mentions
    return Names(names.keys, np.where(names.chapter >= 0, votes.argmax(axis=1), names.chapter).astype(np.int8))
