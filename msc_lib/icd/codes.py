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
_ICD10 = re.compile(r"(?:[A-TV-Z][0-9]|QA|U0)[0-9A-Z]{1,5}")
LATER_ENCOUNTER = re.compile(r"[ST].{5}[^A]")
# Where each of ICD-10's chapters begins, with its ICD-9 chapter. Eye and ear diseases (H) are nervous ones in ICD-9.
_ICD10_CHAPTERS = {
    "A": "001-139", "C": "140-239", "D50": "280-289", "E": "240-279", "F": "290-319", "G": "320-389", "I": "390-459",
    "J": "460-519", "K": "520-579", "L": "680-709", "M": "710-739", "N": "580-629", "O": "630-679", "P": "760-779",
    "Q": "740-759", "R": "780-799", "S": "800-999",
    "U": "001-139", "U070": "460-519", "U071": "001-139",  # COVID-19, but for lung injury from vaping
    "V": None,  # external causes, and reasons for an encounter
}  # fmt: skip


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


def own_chapter(code: str) -> int:
    """The ICD-9 chapter that answers to the ICD-10 chapter in which this code stands."""
    if not _ICD10.fullmatch(code):
        return UNMAPPED
    chapter = _ICD10_CHAPTERS[max(start for start in _ICD10_CHAPTERS if start <= code)]
    return CHAPTER_RANGES.index(chapter) if chapter else NO_CHAPTER


@cache
def _icd10_chapter(code: str) -> int:
    """Where the crosswalk puts the code, or most of the codes under it. A tie or a gap goes to its own chapter."""
    own = own_chapter(code)
    lines = _crosswalk()
    rows = csv.reader(lines[bisect_left(lines, f'"{code}') : bisect_left(lines, f'"{code}~')])
    # Under an injury, only the initial encounter counts: the later ones cross to aftercare or to a late effect.
    votes = Counter(
        _crossed_chapter(targets, own)
        for listed, targets in groupby(rows, itemgetter(0))
        if listed == code or not LATER_ENCOUNTER.fullmatch(listed)
    )
    leaders = [chapter for chapter, count in votes.items() if count == max(votes.values())]
    return leaders[0] if len(leaders) == 1 else own


def _crossed_chapter(targets: Iterable[list[str]], own: int) -> int:
    """Of a combination only the first code counts: sepsis is 038.9 with 995.91, an infection and no injury."""
    chapters = {
        _icd9_chapter(icd9)
        for _, icd9, _, _, no_map, _, _, place_in_combination in targets
        if no_map == "0" and int(place_in_combination) <= 1
    }
    chapters = chapters - {NO_CHAPTER} or chapters
    return chapters.pop() if len(chapters) == 1 else own


@cache
def _crosswalk() -> list[str]:
    """Its lines in code order, unparsed: a site bills few of the 70,000 codes, and parsing all slows each run."""
    return sorted(cms_file("icd10cmtoicd9gem.csv").read_text(encoding="utf-8").splitlines()[1:])
