"""Reads a search's keyword as the colorer reads a note, and finds the codes and terms under which notes have it."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache

from msc_lib.api import Pipeline
from msc_lib.coloring.corrections import TermCorrection
from msc_lib.icd.crossing import dotted
from msc_lib.viewer.names import SMALL_WORDS, names, spaced

StoredTerms = Callable[[list[str]], Iterable[str]]  # the terms of the published notes that have all these words
_CODE = re.compile(r"([A-Z]\d[\dA-Z])\.?([\dA-Z]{0,4})")
_QUOTED = re.compile(r'["“].*["”]')


@dataclass(frozen=True)
class Concept:
    """One thing that a note must mention. A segment matches by `prefix`, `codes` or either set of terms."""

    wording: str
    code: str | None = None  # what the wording was read as
    prefix: str | None = None  # of a segment's code
    codes: set[str] = field(default_factory=set)
    terms: set[str] = field(default_factory=set)
    terms_if_uncoded: set[str] = field(default_factory=set)  # older results, and the paper's colorer, have no codes
    other_codes: set[str] = field(default_factory=set)  # they never match: diabetes insipidus is no kind of diabetes


@dataclass(frozen=True)
class Reading:
    concepts: list[Concept]
    left_out: list[str] = field(default_factory=list)  # words that are part of no concept


@lru_cache(maxsize=1)
def _pipeline(corrections: tuple[TermCorrection, ...]) -> Pipeline:
    """The built-in colorer needs no store. The wordings that a site's colorer has learned are found as terms."""
    return Pipeline({}, corrections)


def read_keyword(keyword: str, stored_terms: StoredTerms, corrections: tuple[TermCorrection, ...] = ()) -> Reading:
    """A keyword is a code, a wording in quotes, or wordings to find under any of their names."""
    # "T2DM" has the form of a code too, but no such category exists.
    if (code := _CODE.fullmatch(keyword.upper())) and (names().title(code[1]) or code[1][0] >= "V"):
        return Reading([_of_code(dotted(code[1] + code[2], 10))])
    nlp = _pipeline(corrections)
    # Few people type capitals into a search, and "aids" can mean only one thing there.
    segments = [] if _QUOTED.fullmatch(keyword) else nlp(keyword).segments or nlp(keyword.upper()).segments
    if not any(each.code for each in segments):
        return Reading([_of_words(keyword, stored_terms)])
    concepts = [
        _of_problem(each.text, each.code, stored_terms) if each.code else _of_words(each.text, stored_terms)
        for each in segments
    ]
    edges = [0, *(edge for each in segments for edge in (each.start, each.end)), len(keyword)]
    rest = " ".join(keyword[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    return Reading(concepts, [word for word in spaced(rest).split() if word not in {*SMALL_WORDS, "s"}])


def _of_code(code: str) -> Concept:
    return Concept(code, code, prefix=code, terms_if_uncoded=_spellings(names().terms_of(names().codes_under(code))))


def _of_words(wording: str, stored_terms: StoredTerms) -> Concept:
    """Every term that has all these words, in any spelling."""
    known = names()
    asked = known.words(wording)
    stored = stored_terms([word for word in spaced(wording).split() if word != "s"]) if asked else []
    learned = {term for term in stored if asked <= known.words(known.with_apostrophes(term))}
    return Concept(wording, terms=_spellings({wording.lower(), *known.terms_saying(asked)}) - {""} | learned)


def _of_problem(wording: str, code: str, stored_terms: StoredTerms) -> Concept:
    """The problem under any name, and its kinds: "PNA" is pneumonia, and aspiration pneumonia is a kind of it."""
    known = names()
    asked = known.words(wording)
    if known.is_finer(asked, code):
        return _of_words(wording, stored_terms)
    widest = known.widest_code(code, asked)
    codes = known.codes_under(widest) | known.codes_saying(asked)
    terms = _of_words(wording, stored_terms).terms
    if not known.is_catch_all(code):
        gist = known.gist(code, asked)
        if gist < asked:  # "community-acquired pneumonia" has no code of its own, but is not every pneumonia
            codes |= known.codes_saying(gist) & known.codes_under(code[:3])
        else:
            codes |= known.codes_saying(gist) | known.listed("also", widest)
            # "Acute on chronic renal failure" holds a name of CKD. A name shorter than the title may say less.
            full_names = [each for each in map(known.words, known.terms_of([code])) if len(each) >= max(len(gist), 2)]
            terms |= _spellings({term for words in (gist, *full_names) for term in known.terms_saying(words)})
    others = known.listed("not", widest)
    codes, terms = codes - others, terms - _spellings(known.terms_of(others))
    return Concept(wording, widest, None, codes, terms, _spellings(known.terms_of(codes)) - terms, others)


def _spellings(wordings: set[str]) -> set[str]:
    return wordings | {spaced(each) for each in wordings}
