"""Each layout that msc reads, as data: its tables, and the role that each column plays in the contract.

Files and databases are read by the same entries. `sql/source/` creates the tables that `msc load` fills.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

LOADED_SCHEMA = "msc_load"
# An id that was once a float or a decimal, as pandas' 142345.0 is. Not 12.000, whose dot may separate thousands.
ID_WITH_ZEROS = r"^([0-9]+)\.(?:00?|0000+)$"
Kind = Literal["id", "number", "label", "time", "flag", "icd_code", "icd_version", "text"]
Need = Literal["optional", "present", "filled"]


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    role: str = ""  # a column with none is only copied by `msc load`
    need: Need = "optional"
    longest: int = 255  # characters, of an id or a label


@dataclass(frozen=True, eq=False)
class Table:
    source: str
    holds: Literal["notes", "diagnoses", "concepts"]
    schema: str  # where `msc load` puts it
    name: str
    columns: tuple[Column, ...]
    key: tuple[str, ...]  # names one row
    constants: Mapping[str, str] = field(default_factory=dict)  # roles that no column plays
    # Roles that OMOP's concept table fills in, where it has the row's `concept`: {role: that table's column}.
    from_concept: Mapping[str, str] = field(default_factory=dict)
    note_types: tuple[str, ...] = ()  # what tells MIMIC-IV's two note tables apart

    @property
    def layout(self) -> str:
        """Only tables of one layout are read together."""
        return {"site": "your own layout", "omop": "OMOP"}.get(self.source, "MIMIC")

    @property
    def place(self) -> str:
        return f"{self.schema}.{self.name}"

    def name_of(self, role: str) -> str:
        return next(column.name for column in self.columns if column.role == role)

    @property
    def required(self) -> list[str]:
        return [column.name for column in self.columns if column.need != "optional"]


_TEXT = Column("text", "text", "text", "present")
_SUBJECT = Column("subject_id", "number", "patient_id", "filled")
_ADMISSION = Column("hadm_id", "number", "encounter_id", "present")
_TIMES = (Column("charttime", "time", "time"), Column("storetime", "time"))
_BILLED = (
    Column("subject_id", "number", "patient_id"),
    Column("hadm_id", "number", "encounter_id", "filled"),
    Column("seq_num", "number"),
)

NOTEEVENTS = Table(
    *("mimic3", "notes", "mimiciii", "noteevents"),
    columns=(
        Column("row_id", "number", "note_id", "filled"),
        *(_SUBJECT, _ADMISSION, Column("chartdate", "time", "date"), *_TIMES),
        Column("category", "label", "category", "present", longest=50),
        Column("description", "label"),
        Column("cgid", "number"),
        Column("iserror", "flag", "is_error"),
        _TEXT,
    ),
    key=("row_id",),
)
DIAGNOSES_3 = Table(
    *("mimic3", "diagnoses", "mimiciii", "diagnoses_icd"),
    columns=(Column("row_id", "number"), *_BILLED, Column("icd9_code", "icd_code", "code", "present")),
    key=("hadm_id", "seq_num"),
    constants={"code_system": "9"},
)
DISCHARGE, RADIOLOGY = (
    Table(
        *("mimic4", "notes", "mimiciv_note", name),
        columns=(
            Column("note_id", "id", "note_id", "filled", longest=25),
            *(_SUBJECT, _ADMISSION, Column("note_type", "label", longest=2), Column("note_seq", "number")),
            *(*_TIMES, _TEXT),
        ),
        key=("note_id",),
        constants={"category": category},
        note_types=note_types,
    )
    for name, category, note_types in (
        ("discharge", "Discharge summary", ("DS", "AD")),
        ("radiology", "Radiology", ("RR", "AR")),
    )
)
DIAGNOSES_4 = Table(
    *("mimic4", "diagnoses", "mimiciv_hosp", "diagnoses_icd"),
    columns=(
        *_BILLED,
        Column("icd_code", "icd_code", "code", "present"),
        Column("icd_version", "icd_version", "code_system", "filled"),
    ),
    key=("hadm_id", "seq_num"),
)

_PERSON = Column("person_id", "id", "patient_id", "filled")
OMOP_NOTE = Table(
    *("omop", "notes", LOADED_SCHEMA, "note"),
    columns=(
        Column("note_id", "id", "note_id", "filled"),
        _PERSON,
        Column("visit_occurrence_id", "id", "encounter_id"),
        Column("note_date", "time", "date"),
        Column("note_datetime", "time", "time"),
        Column("note_class_concept_id", "number", "concept"),
        Column("note_source_value", "label", "category"),
        Column("note_text", "text", "text", "present"),
    ),
    key=("note_id",),
    from_concept={"category": "concept_name"},
)
OMOP_CONDITION = Table(
    *("omop", "diagnoses", LOADED_SCHEMA, "condition_occurrence"),
    columns=(
        Column("condition_occurrence_id", "id"),
        _PERSON,
        Column("visit_occurrence_id", "id", "encounter_id", "present"),
        Column("condition_source_value", "label", "code", "present"),
        Column("condition_source_concept_id", "number", "concept"),
    ),
    key=("person_id", "condition_occurrence_id"),
    from_concept={"code": "concept_code", "code_system": "vocabulary_id"},
)
OMOP_CONCEPT = Table(
    *("omop", "concepts", LOADED_SCHEMA, "concept"),
    columns=(
        Column("concept_id", "number", "concept", "filled"),
        *(Column(name, "text", name, "present") for name in ("concept_name", "vocabulary_id", "concept_code")),
    ),
    key=("concept_id",),
)

SITE_NOTES = Table(
    *("site", "notes", LOADED_SCHEMA, "notes"),
    columns=(
        Column("note_id", "id", "note_id", "filled"),
        Column("patient_id", "id", "patient_id", "filled"),
        Column("encounter_id", "id", "encounter_id"),
        Column("category", "label", "category"),
        Column("time", "time", "time"),
        Column("line", "number", "line"),
        Column("format", "label", "format"),
        _TEXT,
    ),
    key=("note_id",),
)
SITE_DIAGNOSES = Table(
    *("site", "diagnoses", LOADED_SCHEMA, "diagnoses"),
    columns=(
        Column("patient_id", "id", "patient_id"),
        Column("encounter_id", "id", "encounter_id", "present"),
        Column("code", "label", "code", "present"),
        Column("code_system", "label", "code_system"),
    ),
    key=("encounter_id", "code"),
)

MIMIC = (NOTEEVENTS, DISCHARGE, RADIOLOGY, DIAGNOSES_3, DIAGNOSES_4)
OMOP = (OMOP_NOTE, OMOP_CONDITION, OMOP_CONCEPT)
SITE = (SITE_NOTES, SITE_DIAGNOSES)
TABLES = (*MIMIC, *OMOP, *SITE)
