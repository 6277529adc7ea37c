"""Brings the spellings of one word together: plurals, British forms, and an organ with its adjective."""

import re
from collections.abc import Container, Iterable, Sequence

# Tried in this order. A singular counts only if the vocabulary has it.
_PLURALS = (("s", ""), ("es", ""), ("ies", "y"), ("es", "is"), ("ae", "a"), ("i", "us"), ("a", "um"), ("ces", "x"))
_PLURAL_ENDINGS = tuple(plural for plural, _ in _PLURALS)
_NO_PLAIN_PLURAL = ("ss", "us", "is")
_SHORTEST_PLURAL = 4  # "has" and "gas" are none
_SHORTEST_BRITISH = 6  # "poet" is no "pet"
_BRITISH = re.compile(r"[ao](?=e)|u(?<=ou)(?=r)")  # the letters that "oedema" and "tumour" have more


def is_plain_plural(word: str) -> bool:
    return len(word) >= _SHORTEST_PLURAL and word.endswith("s") and not word.endswith(_NO_PLAIN_PLURAL)


def base_forms(words: Iterable[str], same: Sequence[str]) -> dict[str, str]:
    """The base form of each of the vocabulary's words. Each of `same` is a group of words that mean the same."""
    bases = {word: group.split()[0] for group in reversed(same) for word in group.split()}
    known = {*words, *bases}

    def base_of(word: str) -> str:
        if word not in bases:
            plain = word[:-1] if is_plain_plural(word) else word
            singular = next((each for each in _singulars(word) if each in known), plain)
            bases[word] = word if singular == word else base_of(singular)
        return bases[word]

    for word in known:
        base_of(word)
    return bases


def known_spelling(word: str, known: Container[str]) -> str | None:
    """How the vocabulary spells this word of a note, if it has it."""
    if word in known:
        return word
    for singular in _singulars(word):
        if singular in known:
            return singular
    if len(word) >= _SHORTEST_BRITISH and _BRITISH.search(word):
        american = _BRITISH.sub("", word)
        return next((each for each in (american, *_singulars(american)) if each in known), None)
    return None


def _singulars(word: str) -> list[str]:
    if len(word) < _SHORTEST_PLURAL or not word.endswith(_PLURAL_ENDINGS) or word.endswith(_NO_PLAIN_PLURAL[:2]):
        return []
    return [word.removesuffix(plural) + singular for plural, singular in _PLURALS if word.endswith(plural)]
