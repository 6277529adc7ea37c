"""The titles that CMS gives to ICD's codes, and each chapter's vocabulary as the paper rolls it up."""

import re
from collections import defaultdict
from functools import cache
from typing import NamedTuple

from msc_lib.icd.chapters import CHAPTERS
from msc_lib.icd.cms_files import cms_file
from msc_lib.icd.codes import chapter_of
from msc_lib.text.characters import fold
from msc_lib.text.stop_list import STOP_LIST

_ICD9_FOLDER = "ICD_9_CM_v32_master_descriptions"
_DIAGNOSIS_FILES = {
    9: (f"{_ICD9_FOLDER}/CMS32_DESC_LONG_DX.txt", f"{_ICD9_FOLDER}/CMS32_DESC_SHORT_DX.txt"),
    10: ("ICD_10_CM_2024_release/icd10cm-codes-2024.txt",),
}
_WORD = re.compile(r"[^\W_]+")


class Description(NamedTuple):
    code: str  # with its version, as in "9:4280" or "10:I10"
    chapter: int  # negative for a code with none
    text: str


def diagnosis_titles(version: int) -> list[Description]:
    """For ICD-9 the long titles, then the short ones."""
    rows = (row for name in _DIAGNOSIS_FILES[version] for row in _read(name))
    return [Description(f"{version}:{code}", chapter_of(code, version), text) for code, text in rows]


def billable_codes(version: int) -> set[str]:
    return {code for code, _ in _read(_DIAGNOSIS_FILES[version][0])}


def procedure_titles() -> list[str]:
    return [text for _, text in _read(f"{_ICD9_FOLDER}/CMS32_DESC_LONG_SG.txt")]


@cache
def chapter_vocabularies() -> tuple[frozenset[str], ...]:
    """The words of each chapter's ICD-9 titles, but for stop words and numbers."""
    parts: defaultdict[int, set[str]] = defaultdict(set)
    for title in diagnosis_titles(9):
        parts[title.chapter].update(title.text.split())
    return tuple(_content_words(" ".join(map(fold, parts[chapter]))) for chapter in range(len(CHAPTERS)))


def in_descriptions(term: str, chapter: int) -> bool:
    words = _content_words(fold(term))
    return bool(words) and words <= chapter_vocabularies()[chapter]


def _content_words(folded: str) -> frozenset[str]:
    return frozenset(word for word in _WORD.findall(folded) if not word.isdigit()).difference(STOP_LIST)


def _read(name: str) -> list[list[str]]:
    lines = cms_file(name).read_text(encoding="latin-1").splitlines()
    return [line.split(maxsplit=1) for line in lines]
