"""The codes that a site can be said to bill, in one version of ICD, and how the vocabulary's codes relate to them."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from os.path import commonprefix

from msc_lib.coloring.builtin.dictionary import load_dictionary
from msc_lib.coloring.result import NO_CODE
from msc_lib.icd.codes import UNMAPPED, chapter_of, normalize_code
from msc_lib.icd.crossing import crossed, dotted
from msc_lib.icd.descriptions import diagnosis_titles

CATEGORY = 3  # characters
_LEAST_ICD10 = 0.1  # a site with this share of ICD-10 has moved on from ICD-9


class SiteCodes:
    """Undotted. The first `billed_count` were billed in the sample, and the others are the vocabulary's."""

    def __init__(self, admissions: Sequence[Sequence[str]]) -> None:
        """Each admission's codes are as in "9:4280". At a site that has both versions, ICD-9 is crossed to ICD-10."""
        rows = Counter(each for codes in admissions for each in codes)
        in_icd10 = sum(count for each, count in rows.items() if each.startswith("10:"))
        self.version = 10 if in_icd10 >= _LEAST_ICD10 * rows.total() else 9
        self._rows = rows
        own = {each: self._own(each) for each in rows}
        self._dictionary = load_dictionary()
        self.of_vocabulary = [self._own(f"10:{normalize_code(each)}") for each in self._dictionary.codes]

        billed = sorted({each for each in own.values() if each})
        self.billed_count = len(billed)
        self.codes = billed + sorted({each for each in self.of_vocabulary if each} - set(billed))
        self.number = {code: number for number, code in enumerate(self.codes)}
        self.billed = [sorted({self.number[code] for each in codes if (code := own[each])}) for codes in admissions]

    def _own(self, written: str) -> str | None:
        """In the site's version. Of several codes, it is the one that the site bills most, or else the vaguest."""
        version, code = int(written.partition(":")[0]), written.partition(":")[2]
        if chapter_of(code, version) == UNMAPPED:
            return None
        if version == self.version:
            return code
        targets = reversed(crossed(code, version))
        return max(targets, key=lambda each: self._rows[f"{self.version}:{each}"], default=None)

    def titles(self) -> list[str]:
        """Of the billed codes. One that ICD has since divided takes its last part's, which is the vaguest."""
        titles = {each.code.partition(":")[2]: each.text for each in reversed(diagnosis_titles(self.version))}
        listed = sorted(titles)
        nearest = (listed[bisect_left(listed, f"{code}~") - 1] for code in self.codes[: self.billed_count])
        return [
            titles.get(code, titles[near] if near[:CATEGORY] == code[:CATEGORY] else "")
            for code, near in zip(self.codes, nearest, strict=False)
        ]

    def vocabulary_wordings(self) -> list[str]:
        """For each billed code, the vocabulary's wordings of it, joined."""
        terms = defaultdict(list)
        for term, code in zip(self._dictionary.terms, self._dictionary.tables.code[:, 0].tolist(), strict=True):
            if code != NO_CODE:
                terms[self.of_vocabulary[code]].append(term)
        return [" ".join(terms[code]) for code in self.codes[: self.billed_count]]

    def icd10(self, code: str) -> str | None:
        """With its dot, and only as specific as the crosswalk is sure of."""
        shared = code if self.version == 10 else commonprefix(crossed(code, 9))  # noqa: RUF071
        return dotted(shared, 10) if len(shared) >= CATEGORY else None
