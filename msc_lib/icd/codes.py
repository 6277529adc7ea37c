"""Rolls a diagnosis code up to its ICD-9 chapter. ICD-10 codes go through the CMS crosswalk (the GEMs)."""

import csv
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import groupby
from operator import itemgetter

from msc_lib.icd.chapters import CHAPTER_RANGES, NO_CHAPTER
from msc_lib.icd.cms_files import cms_file

UNMAPPED = -2  # not a code that we can place; NO_CHAPTER is a valid supplementary (E or V) code
_CHAPTER_STARTS = [int(chapter_range[:3]) for chapter_range in CHAPTER_RANGES]
_ICD9_DISEASE = re.compile(r"(?!000)[0-9]{3,5}")
_ICD9_SUPPLEMENT = re.compile(r"V[0-9]{2,4}|E[0-9]{3,4}")
_ICD10_CATEGORY_LENGTH, _ICD10_LONGEST = 3, 7


def normalize_code(code: str) -> str:
    return code.strip().upper().replace(".", "")


def chapter_of(code: str | None, version: int) -> int:
    """An index into `CHAPTERS`, or a negative number: `NO_CHAPTER` or `UNMAPPED`."""
    if code is None or not (code := normalize_code(code)):
        return NO_CHAPTER
    if version == 9:
        return _icd9_chapter(code)
    return _icd10_chapter(code) if version == 10 else UNMAPPED


def _icd9_chapter(code: str) -> int:
    if _ICD9_DISEASE.fullmatch(code):
        return bisect_right(_CHAPTER_STARTS, int(code[:3])) - 1
    return NO_CHAPTER if _ICD9_SUPPLEMENT.fullmatch(code) else UNMAPPED


def _icd10_chapter(code: str) -> int:
    """A category, or a code newer than the crosswalk, takes the commonest chapter of its nearest listed relatives."""
    stems = (code[:length] for length in range(min(len(code), _ICD10_LONGEST), _ICD10_CATEGORY_LENGTH - 1, -1))
    return next((chapter for chapter in map(_commonest_chapter, stems) if chapter is not None), UNMAPPED)


@cache
def _commonest_chapter(stem: str) -> int | None:
    lines = _crosswalk()
    rows = csv.reader(lines[bisect_left(lines, f'"{stem}') : bisect_left(lines, f'"{stem}~')])
    chapters = [_leading_chapter(targets) for _, targets in groupby(rows, itemgetter(0))]
    return max(chapters, key=Counter(chapters).__getitem__, default=None)


def _leading_chapter(targets: Iterable[list[str]]) -> int:
    """The library's mapper keeps a code's last target, which would file sepsis (038.9 with 995.91) under injuries."""
    ranked = []
    for _, icd9, _, _, no_map, _, scenario, choice_list in targets:
        chapter = NO_CHAPTER if no_map == "1" else chapter_of(icd9, 9)
        ranked.append(((chapter < 0, int(scenario), int(choice_list)), chapter))
    return min(ranked, key=itemgetter(0))[1]


@cache
def _crosswalk() -> list[str]:
    """Its lines in code order, unparsed: a site bills few of the 70,000 codes, and parsing all slows each run."""
    return sorted(cms_file("icd10cmtoicd9gem.csv").read_text(encoding="utf-8").splitlines()[1:])
