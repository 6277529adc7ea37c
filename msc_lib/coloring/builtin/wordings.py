"""Reads the vocabulary's sources: our own files, and ICD-10-CM's tabular list. README.md has the format."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path
from typing import Any

from msc_lib.coloring.mentions import NOTHING
from msc_lib.coloring.result import PROBLEM, RELATED
from msc_lib.icd import tabular
from msc_lib.icd.chapters import CHAPTER_RANGES, NO_CHAPTER
from msc_lib.icd.codes import chapter_of, own_chapter

FOLDER = Path(__file__).parent
_INNERMOST_CHOICE = re.compile(r"\(([^][()]*)\)|\[([^][()]*)]")
_CLASS = re.compile(r"@(\w+)")
_ASIDE = re.compile(r" ?(\(.*?\)|\[.*?])")
_SMALL_PRINT = re.compile(r",? ?\b(NOS|NEC|[Uu]nspecified( site| type| organism| side)?|not elsewhere classified)\b")
_NOT_ONE_NAME = re.compile(
    r"\b(with|without|and|or|due|other|elsewhere|as|not|by|for|conditions?|specified|left|right|bilateral)\b|^of | of$",
    re.I,
)
_NAMES_A_NEOPLASM = re.compile(r"oma\b|osis|emia|neoplas|tumor|cancer|disease|polyp|syndrome|nevus", re.I)
_LONGEST_ICD_NAME = 6


@dataclass(frozen=True)
class Meaning:
    kind: int = NOTHING
    chapter: int = NO_CHAPTER
    code: str | None = None

    @property
    def category(self) -> str | None:
        return self.code and self.code[:3]


@dataclass(frozen=True)
class Sense:
    """One meaning of an ambiguous word, and the words or section topics that speak for it."""

    meaning: Meaning
    cues: Mapping[str, list[str]] = field(default_factory=dict)  # by "before", "after", "near" and "topics"


def read_toml(name: str | Path) -> dict[str, Any]:
    return tomllib.loads((FOLDER / name).read_text("utf-8"))


def read_combinations() -> tuple[list[list[str]], dict[str, dict[str, str]]]:
    """The words of each link, such as "complicated by", and for each disease its code with each complication."""
    file = read_toml("combinations.toml")
    combined: dict[str, dict[str, str]] = {}
    for group in file["codes"]:
        diseases = group.pop("diseases").split()
        for complications, codes in group.items():
            for disease, code in zip(diseases, codes.split(), strict=True):
                combined.setdefault(disease, {}).update(dict.fromkeys(complications.split(), code))
    return [link.split() for link in file["links"].split(";")], combined


class Wordings:
    def __init__(self) -> None:
        self._files = [read_toml(path) for path in sorted(FOLDER.glob("vocabulary/*.toml"))]
        self._words = read_toml("words.toml")
        self._classes = {name: each.replace("; ", "|") for name, each in self._words["classes"].items()}
        self._chapters = {code: each for file in self._files for code, each in file.get("chapters", {}).items()}

    def written(self) -> Iterator[tuple[str, Meaning]]:
        """Our own wordings. Of two that read the same, the first counts."""
        listed = self._lines("problems")
        listed += [
            (line, _related(chapter))
            for file in self._files
            for chapter, groups in file.get("related", {}).items()
            for line in groups.values()
        ]
        listed += [(file.get("not_problems", {}).get("phrases", ""), Meaning()) for file in self._files]
        return self._expanded(listed)

    def guesses(self) -> Iterator[tuple[str, Meaning]]:
        """Wordings that say too little to be sure of their code, such as "stenosis"."""
        return self._expanded(self._lines("guesses"))

    def _lines(self, table: str) -> list[tuple[str, Meaning]]:
        return [(line, self.problem(code)) for file in self._files for code, line in file.get(table, {}).items()]

    def _expanded(self, listed: list[tuple[str, Meaning]]) -> Iterator[tuple[str, Meaning]]:
        for line, meaning in listed:
            for pattern in filter(str.strip, line.split(";")):
                for wording in expand(_CLASS.sub(lambda match: f"({self._classes[match[1]]})", pattern)):
                    yield wording, meaning

    def from_icd(self) -> Iterator[tuple[str, Meaning]]:
        """Titles and inclusion terms that name one condition, in the order in which they count."""
        ranked, ignored = [], self._words["icd"]["ignored_names"].split("; ")
        only_titles = tuple(self._words["icd"]["only_titles"].split())
        for diagnosis in tabular.diagnoses().values():
            code = diagnosis.code
            for name in [diagnosis.title] + ([] if code.startswith(only_titles) else diagnosis.inclusion_terms):
                # Under a neoplasm, most inclusion terms only name a body part.
                if "C" <= code < "D50" and not _NAMES_A_NEOPLASM.search(name):
                    continue
                plain = _SMALL_PRINT.sub("", _ASIDE.sub("", name)).strip(" ,")
                is_one_name = 0 < len(plain.split()) <= _LONGEST_ICD_NAME and not _NOT_ONE_NAME.search(plain)
                if is_one_name and plain.lower() not in ignored:
                    # The chapters on pregnancy and newborns repeat others' names, and leave the context to the heading.
                    ranked.append(((code[0] in "OP", not _SMALL_PRINT.search(name), len(code)), plain, code))
        meanings = {code: self.problem(code) for _, _, code in ranked}
        return ((wording, meanings[code]) for _, wording, code in sorted(ranked, key=itemgetter(0)))

    def senses(self) -> dict[str, list[Sense]]:
        """For each ambiguous word. Its first sense is the default."""
        return {word: [self._sense(dict(each)) for each in listed] for word, listed in read_toml("senses.toml").items()}

    def sites(self) -> tuple[dict[str, list[str]], dict[str, dict[str, Meaning]]]:
        """The words that point to each site, and the meaning at each site of the wordings that name none."""
        file = read_toml("sites.toml")
        meanings: dict[str, dict[str, Meaning]] = {}
        for group in file["codes"]:
            by_site = {site: self.problem(code) for site, code in group.items() if site != "wordings"}
            meanings |= {each: by_site for pattern in group["wordings"].split(";") for each in expand(pattern)}
        return {site: words.split() for site, words in file["sites"].items()}, meanings

    def _sense(self, fields: dict[str, str]) -> Sense:
        code, chapter = fields.pop("code", None), fields.pop("related", None)
        meaning = self.problem(code) if code else _related(chapter) if chapter else Meaning()
        return Sense(meaning, {place: cues.split() for place, cues in fields.items()})

    def problem(self, code: str) -> Meaning:
        if code in self._chapters:
            return Meaning(PROBLEM, CHAPTER_RANGES.index(self._chapters[code]), code)
        crossed = chapter_of(code, 10)
        return Meaning(PROBLEM, crossed if crossed >= 0 else own_chapter(code.replace(".", "")), code)


def _related(chapter: str) -> Meaning:
    return Meaning(RELATED, CHAPTER_RANGES.index(chapter))


def expand(pattern: str) -> list[str]:
    """All that a pattern stands for: "[acute] (kidney|renal) failure" gives four wordings."""
    if not (choice := _INNERMOST_CHOICE.search(pattern)):
        return [" ".join(pattern.split())]
    options = choice[1].split("|") if choice[1] is not None else ["", *choice[2].split("|")]
    before, after = pattern[: choice.start()], pattern[choice.end() :]
    return list(dict.fromkeys(wording for option in options for wording in expand(before + option + after)))
