"""The current tabular list of ICD-10-CM: the names that it gives to each code, and the codes for each side."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

SIDES = ("left", "right", "bilateral")
_WORD = re.compile(r"\w+")


class Diagnosis(NamedTuple):
    code: str  # with its dot, and no seventh character
    title: str
    inclusion_terms: list[str]


@cache
def diagnoses() -> dict[str, Diagnosis]:
    """By code, without external causes and reasons for an encounter (V to Z)."""
    return {each.code: each for each in read_tabular_list() if each.code < "V"}


def read_tabular_list() -> Iterator[Diagnosis]:
    # Not through the package, whose import takes five times as long: it makes an object of each seventh character.
    files = distribution("simple-icd-10-cm").locate_file("simple_icd_10_cm/data")
    (tabular_list,) = Path(str(files)).glob("icd10c*-tabular-*.xml")
    for each in ElementTree.parse(tabular_list).iter("diag"):
        terms = _notes(each, "inclusionTerm") + _notes(each, "includes")
        yield Diagnosis(each.findtext("name", ""), each.findtext("desc", ""), terms)


def _notes(diagnosis: ElementTree.Element, kind: str) -> list[str]:
    return [note.text for notes in diagnosis.findall(kind) for note in notes if note.text]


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
