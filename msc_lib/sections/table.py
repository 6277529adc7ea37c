"""The header table: what each known header is, with a site's corrections on top of ours."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum
from importlib.resources import files
from typing import Any, NamedTuple

from msc_lib.sections.headers import normalize_header
from msc_lib.sections.topics import TOPIC_NAMES

_ALTERNATIVES = re.compile(r"\{([^{}]*)\}")


class Role(IntEnum):
    """`header_table.toml` says what each is. Stored models hold these numbers."""

    UNKNOWN = 0
    SECTION = 1
    DETAIL = 2
    PART = 3
    FIELD = 4
    PROSE = 5


class Entry(NamedTuple):
    role: Role
    topics: tuple[str, ...] = ()  # several when the content has to choose; the usual one first
    corrected: bool = False
    heading_of: int = 0  # one bit for each form of `forms.toml`
    sign_of: int = 0

    @property
    def certain_topic(self) -> str | None:
        """The topic, if the header alone settles it."""
        return self.topics[0] if len(self.topics) == 1 else None


@dataclass(frozen=True)
class HeaderTable:
    entries: Mapping[str, Entry]

    @classmethod
    def shipped(cls) -> "HeaderTable":
        entries = dict(shipped_entries())
        for number, form in enumerate(_read("forms.toml").values()):
            for header in spellings(form["headings"]):
                entries[header] = entries[header]._replace(heading_of=entries[header].heading_of | 1 << number)
            for header in spellings(form["signs"]):
                entry = entries.get(header, Entry(Role.FIELD))
                entries[header] = entry._replace(sign_of=entry.sign_of | 1 << number)
        return cls(entries)

    def corrected(self, corrections: Mapping[str, str]) -> "HeaderTable":
        entries = dict(self.entries)
        for spelling, topic in corrections.items():
            if header := normalize_header(spelling):
                entry = entries.get(header, Entry(Role.SECTION))
                role = entry.role if entry.role in (Role.DETAIL, Role.PART) else Role.SECTION
                entries[header] = entry._replace(role=role, topics=(topic,), corrected=True)
        return HeaderTable(entries)

    @property
    def corrections(self) -> dict[str, str]:
        return {header: entry.topics[0] for header, entry in self.entries.items() if entry.corrected}

    @property
    def topics(self) -> tuple[str, ...]:
        used = {topic for entry in self.entries.values() for topic in entry.topics}
        return (*TOPIC_NAMES, *sorted(used - set(TOPIC_NAMES)))

    def to_json(self) -> list[dict[str, Any]]:
        groups: dict[Entry, list[str]] = {}
        for header, entry in self.entries.items():
            groups.setdefault(entry, []).append(header)
        return [entry._asdict() | {"headers": headers} for entry, headers in groups.items()]

    @classmethod
    def from_json(cls, groups: list[dict[str, Any]]) -> "HeaderTable":
        entries: dict[str, Entry] = {}
        for group in groups:
            forms = (group.get(name, 0) for name in ("heading_of", "sign_of"))  # earlier releases stored no forms
            entry = Entry(Role(group["role"]), tuple(group["topics"]), group["corrected"], *forms)
            entries |= dict.fromkeys(group["headers"], entry)
        return cls(entries)


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(name).read_text("utf-8"))


def shipped_entries() -> Iterator[tuple[str, Entry]]:
    groups = _read("header_table.toml")
    listed = [
        (patterns, Entry(role, tuple(topics.split())))
        for role in (Role.SECTION, Role.DETAIL, Role.PART)
        for topics, patterns in groups[role.name.lower()].items()
    ]
    listed += [(groups["other"]["fields"], Entry(Role.FIELD)), (groups["other"]["prose"], Entry(Role.PROSE))]
    for patterns, entry in listed:
        yield from ((header, entry) for header in spellings(patterns))


def spellings(patterns: str) -> list[str]:
    """`{|past} history, hx` gives `history`, `past history` and `hx`."""
    return [header for pattern in re.split(r"[,\n]", patterns) for header in _expand(pattern) if header]


def _expand(pattern: str) -> list[str]:
    if not (group := _ALTERNATIVES.search(pattern)):
        return [" ".join(pattern.split())]
    before, after = pattern[: group.start()], pattern[group.end() :]
    return [header for choice in group[1].split("|") for header in _expand(before + choice + after)]
