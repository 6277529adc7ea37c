"""The names of problems: ICD-10-CM's titles and the vocabulary's wordings, and which of them say the same."""

import re
import tomllib
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from threading import Lock
from typing import Literal

from msc_lib.coloring.builtin.dictionary import load_dictionary
from msc_lib.coloring.builtin.spelling import known_spelling
from msc_lib.icd.tabular import diagnoses
from msc_lib.text.characters import fold

Words = frozenset[str]
_WORD = re.compile(r"[^\W_]+")
_POSSESSIVE, _NON = re.compile(r"['’]s\b"), re.compile(r"\bnon[- ]")
_BRACKETS = re.compile(r"\(.*?\)|\[.*?]")
_LONE_S = re.compile(r"(\w+) s\b(?! p\b)")  # but for "s p", which was "s/p"
SMALL_WORDS = frozenset(["and", "at", "by", "due", "for", "in", "of", "on", "or", "the", "to", "with"])
# What a title says only to tell its code from the more exact ones beside it.
_SMALL_PRINT = "unspecified uncomplicated other organism type site part side severity female"
_DENIED = "-"
_CATEGORY = 3  # the characters of a code that name its category


def spaced(wording: str) -> str:
    """As the tokenizer spells a learned term: "crohn s disease"."""
    return " ".join(_WORD.findall(fold(wording)))


class Names:
    def __init__(self) -> None:
        dictionary = load_dictionary()
        self._symbols = dictionary.symbols
        self._known: dict[str, str] = {}
        self._titles = {code: each.title for code, each in diagnoses().items()}
        self._title_words = {code: self.words(title) for code, title in self._titles.items()}
        self._codes_by_word = _index(self._title_words.items())
        self._terms_by_word = _index((term, self.words(term)) for term in set(dictionary.terms))
        self._codes = sorted({*self._titles, *dictionary.codes})
        self._kinds = tomllib.loads(files(__package__).joinpath("kinds.toml").read_text("utf-8"))

        meanings = Counter(dictionary.terms)
        self._terms_by_code: dict[str, list[str]] = defaultdict(list)
        for term, number in zip(dictionary.terms, dictionary.tables.code[:, 0].tolist(), strict=True):
            if number >= 0 and meanings[term] == 1:
                self._terms_by_code[dictionary.codes[number]].append(term)
        self._before_a_letter_s = {word for term in meanings for word in _LONE_S.findall(term)}

    def title(self, code: str) -> str | None:
        """A code with a seventh character has the title of the code that it extends."""
        return next((self._titles[each] for each in reversed(_lineage(code)) if each in self._titles), None)

    def words(self, name: str) -> Words:
        """What a name says, in any spelling and order. The "aura" of "migraine without aura" is a word of its own."""
        found, sign = set(), ""
        for word in _WORD.findall(_NON.sub("non", _POSSESSIVE.sub("", fold(name)))):
            if word in ("with", "without", "not"):
                sign = "" if word == "with" else _DENIED
            elif word not in SMALL_WORDS:
                if (symbol := self._known.get(word)) is None:
                    spelling = known_spelling(word, self._symbols)
                    symbol = f"#{self._symbols[spelling]}" if spelling else word
                    if spelling == word:  # others come from users, and have no limit
                        self._known[word] = symbol
                found.add(sign + symbol)
        return frozenset(found)

    def gist(self, code: str, asked: Words = frozenset()) -> Words:
        """A title's words without the small print, or a denial that was not `asked` for: J18.9 is "pneumonia"."""
        words = self.words(_BRACKETS.sub("", self.title(code) or "")) - self.words(_SMALL_PRINT)
        return frozenset(word for word in words if word in asked or not word.startswith(_DENIED))

    def is_catch_all(self, code: str) -> bool:
        """Such as N28.89, "Other specified disorders of kidney and ureter". Its title names no one problem."""
        return (self.title(code) or "Other").startswith("Other")

    def widest_code(self, code: str, asked: Words = frozenset()) -> str:
        """The shortest code that says as much: I50 for I50.9, "Heart failure, unspecified". It has all the kinds."""
        if self.is_catch_all(code):
            return code
        gist = self.gist(code, asked)
        return next((each for each in _lineage(code) if each in self._titles and self.gist(each, asked) == gist), code)

    def codes_under(self, code: str) -> set[str]:
        return set(self._codes[bisect_left(self._codes, code) : bisect_left(self._codes, f"{code}~")])

    def listed(self, table: Literal["also", "not"], code: str) -> set[str]:
        """The codes that a table of kinds.toml gives this one."""
        return {each for start in self._kinds[table].get(code, "").split() for each in self.codes_under(start)}

    def is_finer(self, words: Words, code: str) -> bool:
        """Whether the words name only one kind of what the code covers, and no code tells that kind apart."""
        listed = (finer for start, finer in self._kinds["finer"].items() if code.startswith(start))
        return bool(words & self.words(" ".join(listed)))

    def codes_saying(self, words: Words) -> set[str]:
        """Those whose titles have all the words."""
        return _holding(self._codes_by_word, words)

    def terms_saying(self, words: Words) -> set[str]:
        return _holding(self._terms_by_word, words)

    def terms_of(self, codes: Iterable[str]) -> set[str]:
        """The wordings that mean one of these codes, whatever their context."""
        return {term for code in codes for term in self._terms_by_code.get(code, ())}

    def with_apostrophes(self, term: str) -> str:
        """A learned term has lost its punctuation: "parkinson s disease". The "s" of "protein s" had none."""
        return _LONE_S.sub(lambda found: found[0] if found[1] in self._before_a_letter_s else f"{found[1]}'s", term)


_loading, _load = Lock(), cache(Names)


def names() -> Names:
    """The first call takes seconds, so the viewer makes it as it starts."""
    with _loading:
        return _load()


def _lineage(code: str) -> list[str]:
    """I50, I50.3 and I50.33, for the last."""
    return [code[:length] for length in range(_CATEGORY, len(code) + 1) if code[length - 1] != "."]


def _index(named: Iterable[tuple[str, Words]]) -> dict[str, list[str]]:
    index = defaultdict(list)
    for name, words in named:
        for word in words:
            index[word].append(name)
    return index


def _holding(index: dict[str, list[str]], words: Words) -> set[str]:
    return set.intersection(*(set(index.get(word, ())) for word in words)) if words else set()
