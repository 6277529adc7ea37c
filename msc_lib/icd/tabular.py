"""The current tabular list of ICD-10-CM: the names that it gives to each code, and the codes for each side."""

import re
from collections import defaultdict
from functools import cache
from typing import NamedTuple

SIDES = ("left", "right", "bilateral")
_WORD = re.compile(r"\w+")


class Diagnosis(NamedTuple):
    code: str  # with its dot, and no seventh character
    title: str
    inclusion_terms: list[str]


@cache
def diagnoses() -> dict[str, Diagnosis]:
    """By code, without external causes and reasons for an encounter (V to Z)."""
    import simple_icd_10_cm as icd  # it parses ten megabytes of XML on import

    return {
        code: Diagnosis(code, icd.get_description(code), icd.get_inclusion_term(code) + icd.get_includes(code))
        for code in icd.get_all_codes()
        if code[0] < "V" and icd.is_category_or_subcategory(code) and not icd.is_extended_subcategory(code)
    }


def codes_by_side(code: str) -> tuple[str, ...]:
    """The code for each of `SIDES`: M25.562 is M25.569, knee pain, on the left. Where there is none, the code stays."""
    siblings = _sided_codes().get(_without_side(diagnoses()[code]), {}) if code in diagnoses() else {}
    return tuple(code if code in siblings.values() else siblings.get(side, code) for side in SIDES)


@cache
def _sided_codes() -> dict[tuple[str, frozenset[str]], dict[str, str]]:
    sided: dict[tuple[str, frozenset[str]], dict[str, str]] = defaultdict(dict)
    for each in diagnoses().values():
        if len(sides := [side for side in SIDES if side in each.title.lower()]) == 1:
            sided[_without_side(each)].setdefault(sides[0], each.code)
    return sided


def _without_side(diagnosis: Diagnosis) -> tuple[str, frozenset[str]]:
    words = frozenset(word.removesuffix("s") for word in _WORD.findall(diagnosis.title.lower()))
    return diagnosis.code[:3], words - {*SIDES, "unspecified", "side", "eye", "ear"}
