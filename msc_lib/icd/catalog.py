"""Every diagnosis code with its title and chapter, for the table `icd_codes`."""

import re
from functools import cache
from typing import NamedTuple

from msc_lib.icd.chapters import CHAPTER_RANGES
from msc_lib.icd.codes import chapter_of
from msc_lib.icd.crossing import dotted
from msc_lib.icd.descriptions import diagnosis_titles
from msc_lib.icd.tabular import read_tabular_list

# ICD's leftovers: "Other specified disorders of brain", "Disorder of bone, unspecified", "Injury, unspecified".
_VAGUE = re.compile(
    r"^Other (\w+ ){0,3}(disorders?|diseases?|conditions|lesions|symptoms|signs|changes|findings?)\b"
    r"|^(Unspecified (disorder|disease|symptom)|Abnormal findings|Injury, unspecified)"
    r"|^(Disorder|Disease) of [\w ]+, unspecified|^Mental disorder, not otherwise"
    r"|unspecified (behavior|body region)|^Malignant \(primary\) neoplasm, unspecified",
    re.IGNORECASE,
)


class Entry(NamedTuple):
    code: str  # with its dot
    icd_version: int
    title: str
    chapter: str | None
    is_vague: bool  # it tells a coder of no particular condition


@cache
def catalog() -> list[Entry]:
    """ICD-10-CM's categories and codes, without seventh characters, and ICD-9-CM's billable codes."""
    titles = {(each.code, 10): each.title for each in read_tabular_list()}
    for each in diagnosis_titles(9):
        titles.setdefault((dotted(each.code.removeprefix("9:"), 9), 9), each.text)  # the long title comes first
    return [
        Entry(code, version, title, _chapter(code, version), bool(_VAGUE.search(title)))
        for (code, version), title in sorted(titles.items())
    ]


def _chapter(code: str, version: int) -> str | None:
    chapter = chapter_of(code, version)
    return CHAPTER_RANGES[chapter] if chapter >= 0 else None
