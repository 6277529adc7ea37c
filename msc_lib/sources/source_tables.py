"""Finds MIMIC's tables in the source database, and says what is wrong with them."""

from dataclasses import dataclass

from psycopg2.sql import SQL, Composable, Identifier, Literal
from pydantic_settings import BaseSettings, SettingsConfigDict

from msc_lib.errors import MscError
from msc_lib.postgres.database import Transaction, sql_file
from msc_lib.sources.source import MIMIC4_CATEGORIES


class SourceSchemas(BaseSettings):
    """Where the site keeps MIMIC, from `MSC_MIMIC3_SCHEMA` and the like. An empty name leaves that part out."""

    model_config = SettingsConfigDict(env_prefix="MSC_", frozen=True)

    mimic3_schema: str = "mimiciii"
    mimic4_note_schema: str = "mimiciv_note"
    mimic4_hosp_schema: str = "mimiciv_hosp"


@dataclass(frozen=True)
class SourceTable:
    name: str
    mimic: int
    query: Composable  # selects its rows under the common names


class SourceTables:
    def __init__(self, transaction: Transaction, schemas: SourceSchemas) -> None:
        self.schemas = schemas
        self.columns: dict[tuple[str, str], dict[str, bool]] = {}
        for row in transaction.rows(sql_file("extract/columns")):
            self.columns.setdefault((row.schema, row.name), {})[row.column_name] = row.is_text
        self._refuse_missing_schemas()

    def notes(self) -> list[SourceTable]:
        tables = []
        if (place := (self.schemas.mimic3_schema, "noteevents")) in self.columns:
            tables.append(SourceTable("noteevents", 3, sql_file("extract/noteevents").format(table=Identifier(*place))))
        for name, category in MIMIC4_CATEGORIES.items():
            if (place := (self.schemas.mimic4_note_schema, name)) in self.columns:
                query = sql_file("extract/mimic4_notes").format(table=Identifier(*place), category=Literal(category))
                tables.append(SourceTable(name, 4, query))
        if not tables:
            raise self._not_found(
                f"The source has no table of notes: neither noteevents in the schema {self.schemas.mimic3_schema!r} "
                f"nor discharge or radiology in {self.schemas.mimic4_note_schema!r}."
            )
        return tables

    def diagnoses(self) -> list[SourceTable]:
        tables = []
        for mimic, schema, code, version in (
            (3, self.schemas.mimic3_schema, "icd9_code", SQL("9")),
            (4, self.schemas.mimic4_hosp_schema, "icd_code", SQL("icd_version::int")),
        ):
            if (columns := self.columns.get((schema, "diagnoses_icd"))) is None:
                continue
            if columns.get(code) is False:
                raise MscError(
                    f"{schema}.diagnoses_icd.{code} is stored as a number, so its leading zeros are gone and 0420 "
                    "cannot be told from 420. Load the table again with that column as text."
                )
            query = SQL("SELECT {}, hadm_id::bigint, {}::text, {} FROM {} WHERE hadm_id IS NOT NULL").format(
                Literal(mimic), Identifier(code), version, Identifier(schema, "diagnoses_icd")
            )
            tables.append(SourceTable("diagnoses_icd", mimic, query))
        return tables

    def _refuse_missing_schemas(self) -> None:
        """A misspelled schema must not pass for a site that lacks that MIMIC."""
        present = {schema for schema, _ in self.columns}
        for setting, field in SourceSchemas.model_fields.items():
            if (schema := getattr(self.schemas, setting)) not in ("", field.default, *present):
                raise self._not_found(f"MSC_{setting.upper()} is {schema!r}, which holds none of MIMIC's tables.")

    def _not_found(self, problem: str) -> MscError:
        elsewhere = ", ".join(".".join(place) for place in sorted(self.columns))
        if not elsewhere:
            return MscError(
                f"{problem} Point msc_source at a MIMIC database, or fill the embedded one with `msc load`."
            )
        return MscError(
            f"{problem} It has {elsewhere}. "
            "Set MSC_MIMIC3_SCHEMA, MSC_MIMIC4_NOTE_SCHEMA and MSC_MIMIC4_HOSP_SCHEMA to match."
        )
