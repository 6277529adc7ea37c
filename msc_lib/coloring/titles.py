"""ICD's titles as phrases of words: the knowledge that the default colorer starts from."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.result import PROBLEM
from msc_lib.icd.chapters import CHAPTER_RANGES, CHAPTERS, NO_CHAPTER
from msc_lib.icd.descriptions import Description, diagnosis_titles, procedure_titles
from msc_lib.text.batch import TextBatch
from msc_lib.text.ragged import row_of, spread
from msc_lib.text.stop_words import is_content
from msc_lib.text.tokens import PAUSE, Tokens, tokenize
from msc_lib.text.words import UNKNOWN, Words

_EVERYDAY = "0:"  # begins the made-up code of an everyday name, as "9:" begins an ICD-9 code
_BOILERPLATE = Words.of(
    "unspecified specified without elsewhere classified due site encounter initial mention nos nec".split()  # noqa: SIM905
)


def is_informative(words: Words) -> NDArray[np.bool_]:
    """Neither a function word, a number, nor the boilerplate of a title."""
    return np.asarray(is_content(words) & (_BOILERPLATE.find(words) == UNKNOWN) & (np.diff(words.bounds) > 2))


@dataclass(frozen=True)
class Titles:
    """Diagnoses in code order, then procedures, which name the same organs and are no evidence of a disease."""

    codes: list[str]  # of the diagnoses
    chapter: NDArray[np.int8]
    tokens: Tokens

    def varied(self, times: int) -> NDArray[np.intp]:
        """The shortest titles that show each word in each chapter `times` times. ICD-10 repeats itself at length."""
        bounds = self.tokens.bounds
        order = np.argsort(np.diff(bounds), kind="stable")
        positions, ordered_bounds = spread(bounds[order], bounds[order + 1])
        title = order[row_of(ordered_bounds)]
        use = self.tokens.word[positions].astype(np.int64) * (len(CHAPTERS) + 1) + self.chapter[title]
        by_use = np.argsort(use, kind="stable")
        use = use[by_use]
        early = np.append(np.ones(times, np.bool_), use[times:] != use[:-times])
        return np.unique(title[by_use[early]])

    def words_of(self, code: str) -> NDArray[np.intp]:
        """The informative words of its title. A code with no title takes those that most codes like it share."""
        while (first := bisect_left(self.codes, code)) == (after := bisect_left(self.codes, code + "~")):
            code = code[:-1]
        bounds = self.tokens.bounds
        words, counts = np.unique(self.tokens.word[bounds[first] : bounds[after]], return_counts=True)
        return np.asarray(words[(2 * counts >= after - first) & self._informative[words]], np.intp)

    @cached_property
    def categories_using(self) -> NDArray[np.intp]:
        """For each word, in how many three-character categories of diagnoses it occurs."""
        _, category = np.unique([code[: code.index(":") + 4] for code in self.codes], return_inverse=True)
        title = row_of(self.tokens.bounds[: len(self.codes) + 1])
        uses = np.unique(category[title] * len(self.tokens.words) + self.tokens.word[: len(title)])
        return np.bincount(uses % len(self.tokens.words), minlength=len(self.tokens.words))

    @cached_property
    def procedures_using(self) -> NDArray[np.intp]:
        return np.bincount(self.tokens.word[self.tokens.bounds[len(self.codes)] :], minlength=len(self.tokens.words))

    @cached_property
    def largest_share(self) -> NDArray[np.float64]:
        """For each word, the most that it makes up of a diagnosis: "fever" is all of one, "renal" never is."""
        title = row_of(self.tokens.bounds[: len(self.codes) + 1])
        word = self.tokens.word[: len(title)]
        weight = self.rarity[word] * self._informative[word]
        shares = np.zeros(len(self.tokens.words))
        np.maximum.at(shares, word, weight / np.maximum(np.bincount(title, weight), 1e-6)[title])
        return shares

    @cached_property
    def rarity(self) -> NDArray[np.float64]:
        return np.asarray(np.log(2 * self.categories_using.max() / np.maximum(self.categories_using, 1)))

    def word_pairs(self) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """The left and the right word, wherever two informative words touch in a diagnosis."""
        end = self.tokens.bounds[len(self.codes)]
        left, right = self.tokens.word[: end - 1], self.tokens.word[1:end]
        touching = (self.tokens.separator[1:end] < PAUSE) & self._informative[left] & self._informative[right]
        return left[touching], right[touching]

    @cached_property
    def _informative(self) -> NDArray[np.bool_]:
        return is_informative(self.tokens.words)


def _everyday_names() -> list[Description]:
    """The vocabulary's one-word problems, which are what clinicians write and ICD's titles do not."""
    # The dictionary needs numba, and the rest of training does not.
    from msc_lib.coloring.builtin.dictionary import UNKNOWN_SYMBOL, load_dictionary

    dictionary = load_dictionary()
    tables, chapters = dictionary.tables, dictionary.tables.chapter.tolist()
    # A word with several senses has no first symbol. One that is a short form only in capitals is spelled so.
    return [
        Description(_EVERYDAY + CHAPTER_RANGES[chapters[entry]], chapters[entry], term)
        for entry in np.flatnonzero((tables.kind == PROBLEM) & (tables.first_symbol != UNKNOWN_SYMBOL)).tolist()
        if " " not in (term := dictionary.terms[entry]) and term.upper() not in dictionary.symbols
    ]


@cache
def load_titles() -> Titles:
    # The long title comes first. ICD-9's short ones would teach that "exam" means tuberculosis.
    official = {each.code: each for version in (9, 10) for each in reversed(diagnosis_titles(version))}
    diagnoses = sorted(each for each in [*official.values(), *_everyday_names()] if each.chapter >= 0)
    procedures = procedure_titles()
    chapter = np.array([each.chapter for each in diagnoses] + [NO_CHAPTER] * len(procedures), np.int8)
    tokens = tokenize(TextBatch([each.text for each in diagnoses] + procedures))
    return Titles([each.code for each in diagnoses], chapter, tokens)
