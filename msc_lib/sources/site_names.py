"""The setting MSC_SOURCE_MAPPING, which gives a site's own names, and the matching of columns to a layout's."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from msc_lib.errors import MscError
from msc_lib.sources.layouts import OMOP, SITE, SITE_NOTES, Column, Table

SETTING = "MSC_SOURCE_MAPPING"
EXAMPLE = f'{SETTING}="note_id=NOTE_CSN, patient_id=PAT_ID, text=NOTE_TEXT"'
_TABLE_KEYS = [table.name for table in (*SITE, *OMOP)]
_COLUMN_KEYS = list(dict.fromkeys(column.name for table in SITE for column in table.columns))
_QUALIFIED_KEYS = [f"{table.name}.{column.name}" for table in SITE for column in table.columns]


def plain_name(name: str) -> str:
    """Names match whatever their case: `Note ID` is `note_id`."""
    return re.sub(r"[\s-]+", "_", name.strip().lower())


@dataclass(frozen=True)
class Match:
    """How the columns of a file or of a database table fit one table of a layout."""

    table: Table
    found: dict[Column, str]  # with its name at the site
    lacking: list[str]
    unused: list[str]

    @property
    def roles(self) -> dict[str, str]:
        return {column.role: name for column, name in self.found.items() if column.role}

    @property
    def is_split(self) -> bool:
        """Whether a note may be split over several numbered rows."""
        return "line" in self.roles

    def require_complete(self, place: object) -> None:
        # One column may play two roles, as when each note is an encounter. But the text must never pass for a label.
        if list(self.found.values()).count(text := self.roles.get("text", "")) > 1:
            raise MscError(f"{SETTING} makes {text} both the text and another column. Name that one's own column.")
        if not self.lacking:
            return
        has = ", ".join(name[:40] for name in [*self.found.values(), *self.unused][:40])
        raise MscError(
            f"{place} is read as the table {self.table.name} of {self.table.layout}, but has no column "
            f"{' or '.join(self.lacking)}. It has {has}, and needs at least {', '.join(self.table.required)}. "
            f"If its columns have names of your own, give them in a setting such as {EXAMPLE}."
        )


class SiteNames:
    """From `notes=ehr.hno_text, text=NOTE_TEXT, diagnoses.encounter_id=CSN`. An empty name leaves a part out."""

    def __init__(self, setting: str = "") -> None:
        self.names: dict[str, str] = {}
        for entry in filter(str.strip, re.split(r"[,;\n]", setting)):
            key, equals, name = (part.strip() for part in entry.partition("="))
            key = key.lower()
            if not equals or key not in (*_TABLE_KEYS, *_COLUMN_KEYS, *_QUALIFIED_KEYS):
                raise MscError(
                    f"{SETTING} has the entry {entry.strip()!r}. Write msc's name, then =, then yours, as in "
                    f"{EXAMPLE}. msc's tables are {', '.join(_TABLE_KEYS)}; its columns are {', '.join(_COLUMN_KEYS)}."
                )
            if self.names.setdefault(key, name) != name:
                raise MscError(f"{SETTING} gives two names for {key}. For one table only, write diagnoses.{key}=NAME.")

    def table(self, table: Table) -> str | None:
        """None if the setting does not name it."""
        return self.names.get(table.name)

    def names_columns(self) -> bool:
        return any(key not in _TABLE_KEYS for key in self.names)

    def header_names(self, tables: Iterable[Table]) -> set[str]:
        """Each of these, in a line of a file, shows that the line is the header."""
        named = (name for key, name in self.names.items() if key not in _TABLE_KEYS and name)
        standard = (name for table in tables for name in table.required if name.endswith("_id"))
        return {*map(plain_name, named), *standard, "note_text"}

    def match(self, table: Table, names: Collection[str]) -> Match:
        by_plain_name = {plain_name(name): name for name in names if name}
        found, lacking = {}, []
        for column in table.columns:
            choices, is_named = self._choices(table, column)
            if name := next(filter(None, (by_plain_name.get(plain_name(each)) for each in choices)), None):
                found[column] = name
            elif column.need != "optional" or is_named:
                lacking.append(choices[0] or column.name)
        return Match(table, found, lacking, [name for name in by_plain_name.values() if name not in found.values()])

    def _choices(self, table: Table, column: Column) -> tuple[list[str], bool]:
        """The names to look for, and whether the setting says that the column is there."""
        if table not in SITE:
            return [column.name], False
        if (name := self.names.get(f"{table.name}.{column.name}")) is not None:
            return [name], bool(name)
        if (name := self.names.get(column.name)) is None:
            return [column.name], False
        if table is not SITE_NOTES and any(column.name == each.name for each in SITE_NOTES.columns):
            return [name, column.name], False  # `patient_id=PAT_ID` speaks of the notes first
        return [name], bool(name)
