"""Which problems in the notes a billed code accounts for. Notes are coded in ICD-10-CM, and billing may be in ICD-9."""

import tomllib
from collections import Counter
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from msc_lib.icd.crossing import crossed, crossing_to, dotted

_CATEGORY, _SUBCATEGORY = 3, 4  # characters, without the dot


class Coverage(NamedTuple):
    """Each is a sorted list of ICD-10-CM categories (I50) and subcategories (D64.9)."""

    covers: list[str]  # the same condition
    explains: list[str]  # its routine symptoms


def coverage_of(code: str, version: int) -> Coverage:
    """The code has no dot. One of an unknown version accounts for nothing."""
    main: list[str] = [code] if version == 10 else []
    others: list[str] = []
    if version == 9:
        main = _in_commonest_categories(crossed(code, 9))
        others = [*crossed(code, 9), *crossing_to(code)]
    covers = {each[:_CATEGORY] for each in main} | _by_rule("covers", main)
    covers |= {dotted(each[:_SUBCATEGORY], 10) for each in others if each[:_CATEGORY] not in covers}
    return Coverage(sorted(covers), sorted(_by_rule("explains", main)))


def _in_commonest_categories(codes: list[str]) -> list[str]:
    """ICD-9's fatigue crosses to three codes of R53 and to G93.3. It must not cover all of G93, brain disorders."""
    counts = Counter(code[:_CATEGORY] for code in codes)
    return [code for code in codes if counts[code[:_CATEGORY]] == max(counts.values())]


def _by_rule(kind: str, codes: Iterable[str]) -> set[str]:
    beginnings = {code[:size] for code in codes for size in range(_CATEGORY, len(code) + 1)}
    return {target for beginning in beginnings for target in rules()[kind].get(beginning, ())}


@cache
def rules() -> dict[str, dict[str, set[str]]]:
    """For "covers" and "explains": what each beginning of a billed code, without its dot, accounts for."""
    tables = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    by_kind: dict[str, dict[str, set[str]]] = {kind: {} for kind in tables}
    for kind, table in tables.items():
        for billed, targets in table.items():
            for code in _listed(billed):
                by_kind[kind].setdefault(code.replace(".", ""), set()).update(_listed(targets))
    return by_kind


@cache
def _listed(codes: str) -> list[str]:
    """Spells out each range. It holds the categories that end in a digit, so C4A must be named by itself."""
    listed = []
    for entry in codes.split():
        first, _, last = entry.partition("-")
        letters = map(chr, range(ord(first[0]), ord(last[0]) + 1)) if last else ()
        between = (f"{letter}{number:02}" for letter in letters for number in range(100))
        listed += [code for code in between if first <= code <= last] if last else [first]
    return listed
