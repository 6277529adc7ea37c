"""Reads a search's keyword as the colorer reads a note, and finds the codes and terms under which notes have it."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache

from msc_lib.api import Pipeline
from msc_lib.text.stop_list import STOP_LIST
from msc_lib.viewer.names import names, spaced

StoredTerms = Callable[[list[str]], Iterable[str]]  # the terms of the published notes that have all these words
_CODE = re.compile(r"([A-Z]\d[\dA-Z])\.?([\dA-Z]{0,4})")


@dataclass(frozen=True)
class Concept:
    """One thing that a note must mention. A segment matches by any of the last four fields."""

    wording: str
    code: str | None = None  # what the wording was read as
    only_problems: bool = False
    prefix: str | None = None  # of its code
    codes: set[str] = field(default_factory=set)
    terms: set[str] = field(default_factory=set)
    terms_if_uncoded: set[str] = field(default_factory=set)  # older results, and the paper's colorer, have no codes


@dataclass(frozen=True)
class Reading:
    concepts: list[Concept]
    left_out: list[str] = field(default_factory=list)  # words that are part of no concept


@cache
def _builtin() -> Pipeline:
    """It needs no store. What a site's colorer adds to it is found by its terms."""
    return Pipeline({})


def read_keyword(keyword: str, stored_terms: StoredTerms) -> Reading:
    keyword = keyword.strip()
    # "T2DM" has the form of a code too, but no such category exists.
    if (code := _CODE.fullmatch(keyword.upper())) and (names().title(code[1]) or code[1][0] >= "V"):
        return Reading([_of_code(f"{code[1]}.{code[2]}".rstrip("."))])
    # Few people type capitals into a search, and "cad" or "aids" can mean only one thing there.
    segments = _builtin()(keyword).segments or _builtin()(keyword.upper()).segments
    if not any(each.code for each in segments):
        return Reading([Concept(keyword, terms=_terms_saying(keyword, stored_terms))])
    rest = list(keyword)
    for each in segments:
        rest[each.start : each.end] = " " * (each.end - each.start)
    concepts = [
        _of_problem(each.text, each.code, stored_terms)
        if each.code
        else Concept(each.text, terms=_terms_saying(each.text, stored_terms))
        for each in segments
    ]
    return Reading(concepts, [word for word in spaced("".join(rest)).split() if word not in STOP_LIST])


def _of_code(code: str) -> Concept:
    return Concept(code, code, prefix=code, terms_if_uncoded=_spellings(names().terms_of(names().codes_under(code))))


def _of_problem(wording: str, code: str, stored_terms: StoredTerms) -> Concept:
    """The problem under any name, and its kinds: "PNA" is pneumonia, and aspiration pneumonia is a kind of it."""
    known = names()
    asked = known.words(wording)
    widest = known.widest_code(code, asked)
    codes = known.codes_under(widest) | known.codes_saying(asked)
    terms = _terms_saying(wording, stored_terms)
    if not known.is_catch_all(code):
        gist = known.gist(code, asked)
        if gist < asked:  # "community-acquired pneumonia" has no code of its own, but is not every pneumonia
            codes |= known.codes_saying(gist) & known.codes_under(code[:3])
        else:
            codes |= known.codes_saying(gist)
            terms |= _spellings(known.terms_saying(gist))
    return Concept(wording, widest, True, None, codes, terms, _spellings(known.terms_of(codes)) - terms)


def _terms_saying(wording: str, stored_terms: StoredTerms) -> set[str]:
    known = names()
    asked = known.words(wording)
    if not asked:
        return set()
    stored = stored_terms([word for word in spaced(wording).split() if word != "s"])
    return _spellings({wording.lower(), *known.terms_saying(asked)}) | {
        term for term in stored if asked <= known.words(known.with_apostrophes(term))
    }


def _spellings(wordings: set[str]) -> set[str]:
    return wordings | {spaced(each) for each in wordings}
