"""Finds the source's tables in PostgreSQL, by the site's settings or else by their names."""

import difflib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from pydantic_settings import BaseSettings, SettingsConfigDict

from msc_lib.errors import MscError
from msc_lib.postgres.database import Transaction, sql_file
from msc_lib.sources.layouts import LOADED_SCHEMA, MIMIC, OMOP, OMOP_CONCEPT, OMOP_NOTE, SITE, TABLES, Table
from msc_lib.sources.site_names import SETTING, Match, SiteNames

Place = tuple[str, str]  # a schema, and a table or view in it
_MOST_LISTED = 20
_SETTING_OF_SCHEMA = {
    "mimiciii": "mimic3_schema",
    "mimiciv_note": "mimic4_note_schema",
    "mimiciv_hosp": "mimic4_hosp_schema",
}


class SourceSchemas(BaseSettings):
    """Where the site keeps its notes, from `MSC_SOURCE_MAPPING` and the like. A run stores them for its pods."""

    model_config = SettingsConfigDict(env_prefix="MSC_", frozen=True)

    source_mapping: str = ""
    omop_schema: str = ""
    # An empty name leaves that part of MIMIC out.
    mimic3_schema: str = "mimiciii"
    mimic4_note_schema: str = "mimiciv_note"
    mimic4_hosp_schema: str = "mimiciv_hosp"


@dataclass(frozen=True)
class SourceTable:
    place: Place
    match: Match
    text_columns: frozenset[str]
    estimated_rows: int  # 0 for a view, and for a table that was never analyzed

    @property
    def table(self) -> Table:
        return self.match.table

    def __str__(self) -> str:
        return ".".join(self.place)


class SourceTables:
    def __init__(self, transaction: Transaction, schemas: SourceSchemas) -> None:
        self.schemas = schemas
        self.names = SiteNames(schemas.source_mapping)
        wanted = [name.rpartition(".")[2].lower() for table in TABLES for name in (table.name, self._name(table))]
        self.columns: dict[Place, dict[str, bool]] = {}  # whether each is text
        self.rows: dict[Place, int] = {}
        for row in transaction.rows(sql_file("extract/columns"), names=[*wanted, "contents"]):
            self.columns.setdefault((row.schema, row.name), {})[row.column_name] = row.is_text
            self.rows[row.schema, row.name] = row.estimated_rows
        self.is_embedded = self.columns.pop((LOADED_SCHEMA, "contents"), None) is not None

    def holding(self, what: str) -> list[SourceTable]:
        return [each for each in self.all if each.table.holds == what]

    @cached_property
    def all(self) -> list[SourceTable]:
        """One layout's tables: a database that holds MIMIC and its conversion to OMOP would give each note twice."""
        return self._loaded() or self._named() or self._mimic() or self._only_candidate()

    def _loaded(self) -> list[SourceTable]:
        """`msc load` has given the columns their standard names."""
        tables = [each for each in (*SITE, *OMOP) if (LOADED_SCHEMA, each.name) in self.columns]
        return [self._read_as(table, (LOADED_SCHEMA, table.name), SiteNames()) for table in tables]

    def _named(self) -> list[SourceTable]:
        for layout in (SITE, OMOP):
            notes = layout[0]
            schema = self.schemas.omop_schema if notes is OMOP_NOTE else ""
            # On the embedded database, the names may be those of files that are yet to be loaded.
            if (self.names.table(notes) or schema) and (self._places(notes, schema) or not self.is_embedded):
                return self._beside(self._one_place(notes, schema), layout)
        return []

    def _mimic(self) -> list[SourceTable]:
        places = {table: (getattr(self.schemas, _SETTING_OF_SCHEMA[table.schema]), table.name) for table in MIMIC}
        tables = [self._read_as(table, place, self.names) for table, place in places.items() if place in self.columns]
        # A misspelled schema must not pass for a site that lacks that MIMIC.
        for default, setting in _SETTING_OF_SCHEMA.items():
            if (schema := getattr(self.schemas, setting)) not in ("", default, *(each.place[0] for each in tables)):
                raise self._not_found(f"MSC_{setting.upper()} is {schema!r}, which holds none of MIMIC's tables.")
        return tables if any(each.table.holds == "notes" for each in tables) else []

    def _only_candidate(self) -> list[SourceTable]:
        found = [(place, layout) for layout in (SITE, OMOP) for place in self._places(layout[0])]
        if len(found) != 1:
            problem = "several tables of notes" if found else "no table of notes where msc looks for one"
            raise self._not_found(f"The source has {problem}.")
        return self._beside(*found[0])

    def _beside(self, notes: Place, layout: Sequence[Table]) -> list[SourceTable]:
        """The notes, and the layout's other tables: where the setting says, or else in the same schema."""
        tables = [self._read_as(layout[0], notes, self.names)]
        for table in layout[1:]:
            # Sites often keep OMOP's vocabulary in a schema of its own.
            is_elsewhere = self.names.table(table) or (table is OMOP_CONCEPT and self._places(table))
            if (near := self._places(table, notes[0])) or is_elsewhere:
                tables.append(self._read_as(table, self._one_place(table, notes[0] if near else ""), self.names))
        return tables

    def _name(self, table: Table) -> str:
        return table.name if (name := self.names.table(table)) is None else name

    def _places(self, table: Table, schema: str = "") -> list[Place]:
        named_schema, _, name = self._name(table).lower().rpartition(".")
        schema = named_schema or schema.lower()
        return [place for place in self.columns if place[1].lower() == name and schema in ("", place[0].lower())]

    def _one_place(self, table: Table, schema: str) -> Place:
        if len(places := self._places(table, schema)) == 1:
            return places[0]
        where = f" in the schema {schema!r}" if schema else ""
        if places:
            raise MscError(
                f"The source has several tables named {self._name(table)!r}: {listed(map('.'.join, places))}. Name "
                f"one in {SETTING}, as in {table.name}={'.'.join(places[0])}."
            )
        raise self._not_found(f"The source has no table or view {self._name(table)!r}{where}.")

    def _read_as(self, table: Table, place: Place, names: SiteNames) -> SourceTable:
        is_text = self.columns[place]
        match = names.match(table, is_text)
        found = SourceTable(place, match, frozenset(filter(is_text.__getitem__, is_text)), self.rows[place])
        match.require_complete(found)
        for role, harm in (
            ("code", "as numbers, their leading zeros are gone and 0420 cannot be told from 420"),
            ("text", "msc cannot tell the encoding of bytes"),
        ):
            if role in match.roles and match.roles[role] not in found.text_columns:
                raise MscError(
                    f"{found}.{match.roles[role]} is not stored as text: {harm}. Load the table again with that "
                    "column as text."
                )
        return found

    def _not_found(self, problem: str) -> MscError:
        has = listed(".".join(place) for place in self.columns)
        return MscError(
            f"{problem}{f' It has {has}.' if has else ''} Name your own table or view in {SETTING} (as in "
            "notes=SCHEMA.TABLE), OMOP's schema in MSC_OMOP_SCHEMA, or MIMIC's in MSC_MIMIC3_SCHEMA, "
            "MSC_MIMIC4_NOTE_SCHEMA and MSC_MIMIC4_HOSP_SCHEMA. `msc load` fills the embedded source from files."
        )


def listed(each_name: Iterable[str], like: str = "") -> str:
    """For an error. Of many names, only those that are most like the one that was typed."""
    names: Collection[str] = list(each_name)
    shown = difflib.get_close_matches(like, names, _MOST_LISTED, cutoff=0)
    more = f" and {len(names) - len(shown):,} more" if len(names) > len(shown) else ""
    return ", ".join(name[:100] for name in sorted(shown)) + more
