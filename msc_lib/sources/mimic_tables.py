"""The MIMIC tables that are read from CSV files, with their columns. `sql/source/tables.sql` creates them."""

from dataclasses import dataclass

import pyarrow as pa

_ID, _TEXT, _TIME = pa.int32(), pa.string(), pa.timestamp("s")


@dataclass(frozen=True)
class MimicTable:
    mimic: int
    schema: str
    name: str
    columns: pa.Schema
    required: tuple[str, ...]  # a file may lack the other columns
    key: tuple[str, ...]  # names one note, or one code of an admission
    note_types: tuple[str, ...] = ()  # what tells MIMIC-IV's two note tables apart

    @property
    def holds_notes(self) -> bool:
        return "text" in self.required


def _columns(filled: dict[str, pa.DataType], nullable: dict[str, pa.DataType]) -> pa.Schema:
    return pa.schema([*(pa.field(name, kind, nullable=False) for name, kind in filled.items()), *nullable.items()])


NOTEEVENTS = MimicTable(
    3,
    "mimiciii",
    "noteevents",
    _columns(
        {"row_id": _ID, "subject_id": _ID},
        {"hadm_id": _ID, "chartdate": _TIME, "charttime": _TIME, "storetime": _TIME, "category": _TEXT}
        | {"description": _TEXT, "cgid": _ID, "iserror": pa.int8(), "text": _TEXT},
    ),
    required=("row_id", "subject_id", "hadm_id", "category", "text"),
    key=("row_id",),
)
DISCHARGE, RADIOLOGY = (
    MimicTable(
        4,
        "mimiciv_note",
        name,
        _columns(
            {"note_id": _TEXT, "subject_id": _ID},
            {
                "hadm_id": _ID,
                "note_type": _TEXT,
                "note_seq": _ID,
                "charttime": _TIME,
                "storetime": _TIME,
                "text": _TEXT,
            },
        ),
        required=("note_id", "subject_id", "hadm_id", "text"),
        key=("note_id",),
        note_types=note_types,
    )
    for name, note_types in (("discharge", ("DS", "AD")), ("radiology", ("RR", "AR")))
)
DIAGNOSES_3 = MimicTable(
    3,
    "mimiciii",
    "diagnoses_icd",
    _columns({"hadm_id": _ID}, {"row_id": _ID, "subject_id": _ID, "seq_num": _ID, "icd9_code": _TEXT}),
    required=("hadm_id", "icd9_code"),
    key=("hadm_id", "seq_num"),
)
DIAGNOSES_4 = MimicTable(
    4,
    "mimiciv_hosp",
    "diagnoses_icd",
    _columns({"hadm_id": _ID, "icd_version": pa.int8()}, {"subject_id": _ID, "seq_num": _ID, "icd_code": _TEXT}),
    required=("hadm_id", "icd_code", "icd_version"),
    key=("hadm_id", "seq_num"),
)
TABLES = (NOTEEVENTS, DISCHARGE, RADIOLOGY, DIAGNOSES_3, DIAGNOSES_4)
