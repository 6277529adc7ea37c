"""The surest weak labels: a problem that the vocabulary knows, in an admission that was billed for its category."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.bags import Bags
from msc_lib.coloring.mentions import Mentions
from msc_lib.coloring.result import NO_CODE
from msc_lib.icd.codes import normalize_code
from msc_lib.icd.crossing import crossed


def find_seeds(bags: Bags, codes: Sequence[str]) -> tuple[Mentions, NDArray[np.int32]]:
    """Those mentions, and for each the billed code, as an index into `codes`. A negated mention is none."""
    known = bags.known.take((bags.known.code != NO_CODE) & ~bags.negated[bags.known.first])
    categories = [_categories(normalize_code(code)) for code in known.codes]
    number = {code: index for index, code in enumerate(codes)}
    billed = [{_category(code): number[code] for code in own if code in number} for own in bags.codes]
    pairs, pair = np.unique(bags.bag_of(known.first) * len(categories) + known.code, return_inverse=True)
    found = [
        next((billed[bag][each] for each in categories[code] if each in billed[bag]), NO_CODE)
        for bag, code in (divmod(each, len(categories)) for each in pairs.tolist())
    ]
    code = np.array(found, np.int32)[pair]
    return known.take(code != NO_CODE), code[code != NO_CODE]


def _categories(icd10: str) -> list[str]:
    return [_category(f"10:{icd10}"), *(_category(f"9:{each}") for each in crossed(icd10, 10))]


def _category(code: str) -> str:
    """Makes "9:428" of "9:4280"."""
    return code[: code.index(":") + 4]
