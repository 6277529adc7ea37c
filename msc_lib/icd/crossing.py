"""Crosses a diagnosis code between ICD-9-CM and ICD-10-CM, by the CMS crosswalks (the GEMs)."""

import csv
from collections import defaultdict
from functools import cache

from msc_lib.icd.cms_files import cms_file

_FILES = {9: "icd9toicd10cmgem.csv", 10: "icd10cmtoicd9gem.csv"}
_CATEGORY = 3  # characters


def crossed(code: str, version: int) -> list[str]:
    """The other version's codes for this one, or for those under it. All are undotted, and the vaguest come last."""
    return list(_targets(version).get(code, ()))


def dotted(code: str, version: int) -> str:
    size = _CATEGORY + (version == 9 and code.startswith("E"))
    return f"{code[:size]}.{code[size:]}".rstrip(".")


@cache
def _targets(version: int) -> dict[str, dict[str, None]]:
    """Of a combination only the first code counts."""
    targets: dict[str, dict[str, None]] = defaultdict(dict)
    rows = csv.reader(sorted(cms_file(_FILES[version]).read_text(encoding="utf-8").splitlines()[1:]))
    for code, target, _, _, no_map, _, _, place_in_combination in rows:
        if no_map == "0" and int(place_in_combination) <= 1:
            for size in range(_CATEGORY, len(code) + 1):
                targets[code[:size]][target] = None
    return targets
