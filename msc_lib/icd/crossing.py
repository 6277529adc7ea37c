"""Crosses a diagnosis code between ICD-9-CM and ICD-10-CM, by the CMS crosswalks (the GEMs)."""

import csv
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from msc_lib.icd.cms_files import cms_file
from msc_lib.icd.codes import LATER_ENCOUNTER

_FILES = {9: "icd9toicd10cmgem.csv", 10: "icd10cmtoicd9gem.csv"}
_CATEGORY = 3  # characters


def crossed(code: str, version: int) -> list[str]:
    """The other version's codes for this one, or for those under it. All are undotted, and the vaguest come last."""
    return list(_targets(version).get(code, ()))


def crossing_to(icd9_code: str) -> list[str]:
    """The ICD-10 codes that ICD-9 would write as this one. Later encounters for an injury are left out."""
    return list(_sources().get(icd9_code, ()))


def dotted(code: str, version: int) -> str:
    size = _CATEGORY + (version == 9 and code.startswith("E"))
    return f"{code[:size]}.{code[size:]}".rstrip(".")


@cache
def _targets(version: int) -> dict[str, dict[str, None]]:
    targets: dict[str, dict[str, None]] = defaultdict(dict)
    for code, target in _pairs(version):
        for size in range(_CATEGORY, len(code) + 1):
            targets[code[:size]][target] = None
    return targets


@cache
def _sources() -> dict[str, list[str]]:
    sources = defaultdict(list)
    for code, target in _pairs(10):
        if not LATER_ENCOUNTER.fullmatch(code):
            sources[target].append(code)
    return sources


def _pairs(version: int) -> Iterator[tuple[str, str]]:
    """Of a combination only the first code counts."""
    rows = csv.reader(sorted(cms_file(_FILES[version]).read_text(encoding="utf-8").splitlines()[1:]))
    for code, target, _, _, no_map, _, _, place_in_combination in rows:
        if no_map == "0" and int(place_in_combination) <= 1:
            yield code, target
