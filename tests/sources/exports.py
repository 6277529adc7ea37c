"""One small hospital, as a split-row export with names of its own, and as OMOP."""

import csv
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

MARKER = "zq7marker"
MAPPING = "note_id=NOTE_CSN, patient_id=PAT_ID, encounter_id=CSN, category=Note Type, line=LINE_NO, text=NOTE_TEXT"
LONG = f"PLAN:\nShe has asthma, and no pneumonia. Seen by {MARKER} today.\n"
_PIECES = [LONG[start : start + 5] for start in range(0, len(LONG), 5)]
_COLUMNS = ("NOTE_CSN", "PAT_ID", "CSN", "Note Type", "LINE_NO", "format", "NOTE_TEXT")
_ROWS = [
    # The category stands on the first line only, and the lines are sorted as text: 1, 10, 11, 12, 2.
    *sorted(
        (
            ("N/1", "00123", "10000000001", "Progress " if line == 1 else None, str(line), None, piece)
            for line, piece in enumerate(_PIECES, 1)
        ),
        key=lambda row: row[4],
    ),
    ("002", "123", "10000000002", None, "2", "HTML", "v><div>Gout</div>"),
    ("3", "P-7", None, "Phone", None, None, r"{\rtf1\ansi\noproof Anemia\par}"),
    ("4", "P-7", None, "Phone", "1", "text/plain", " "),
    ("002", "123", "10000000002", None, "1", "HTML", "<div>No fever</di"),
]
EXPORT = [dict(zip(_COLUMNS, row, strict=True)) for row in _ROWS]
NOTES = [
    ("002", "123", "10000000002", "", "No fever\nGout", True),
    ("3", "P-7", None, "Phone", "Anemia\n", True),
    ("4", "P-7", None, "Phone", " ", False),
    ("N/1", "00123", "10000000001", "Progress", LONG, False),
]
DIAGNOSES = [
    {"CSN": "10000000001", "code": "J45.909", "code_system": "ICD-10-CM"},
    {"CSN": "10000000001", "code": "195967001", "code_system": "SNOMED CT"},
    {"CSN": "10000000002", "code": "274.9", "code_system": "icd9"},
    {"CSN": None, "code": "I10", "code_system": "10"},
]
BILLING = {"10000000001": ["10:J45909"], "10000000002": ["9:2749"]}

# The columns and types of CDM 5.4 that hold a value here.
OMOP_TABLES = """
    CREATE SCHEMA cdm; CREATE SCHEMA vocabulary;
    CREATE TABLE cdm.note (note_id int, person_id int, note_date date, note_datetime timestamp,
        note_class_concept_id int, note_text text, visit_occurrence_id int, note_source_value varchar(50));
    CREATE TABLE cdm.condition_occurrence (condition_occurrence_id int, person_id int, visit_occurrence_id int,
        condition_source_value varchar(50), condition_source_concept_id int);
    CREATE TABLE vocabulary.concept (concept_id int, concept_name varchar(255), vocabulary_id varchar(20),
        concept_code varchar(50))"""
_OMOP = {
    "note": [
        "note_id person_id note_date note_datetime note_class_concept_id note_text visit_occurrence_id "
        "note_source_value",
        (1, 5, "2020-01-31", None, 901, LONG, 70, "DS"),
        (2, 6, "2020-02-01", "2020-02-01 08:30:00", 0, "Gout.", 71, "Nursing"),
        (3, 6, "2020-02-01", None, 0, "<p>Anemia</p>", None, None),
    ],
    "condition_occurrence": [
        "condition_occurrence_id person_id visit_occurrence_id condition_source_value condition_source_concept_id",
        (1, 5, 70, "local-8841", 902),
        (2, 5, 70, "38341", 903),  # a SNOMED code that has the shape of an ICD-9 one
        (3, 6, 71, "274.9", 0),
        (4, 6, 71, "E11.9", None),
    ],
    "concept": [
        "concept_id concept_name vocabulary_id concept_code",
        (0, "No matching concept", "None", "No matching concept"),
        (901, "Discharge summary", "LOINC", "18842-5"),
        (902, "Asthma", "ICD10CM", "J45.909"),
        (903, 'A "quoted" name', "SNOMED", "38341"),
    ],
}
OMOP = {name: [dict(zip(head.split(), row, strict=True)) for row in rows] for name, (head, *rows) in _OMOP.items()}
OMOP_NOTES = [
    ("1", "5", "70", "Discharge summary", LONG, False),
    ("2", "6", "71", "Nursing", "Gout.", False),
    ("3", "6", None, "", "Anemia", True),
]
OMOP_BILLING = {"70": ["10:J45909"], "71": ["10:E119", "9:2749"]}


def write(path: Path, rows: list[dict]) -> Path:
    path.parent.mkdir(exist_ok=True)
    if path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist(rows), path)
        return path
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def write_export(folder: Path, suffix: str = ".csv") -> Path:
    """One note goes on in the second file."""
    for name, rows in {"notes_1": EXPORT[5:], "notes_2": EXPORT[:5], "diagnoses": DIAGNOSES}.items():
        write(folder / f"{name}{suffix}", rows)
    return folder


def write_omop(folder: Path, suffix: str = ".csv") -> Path:
    for name, rows in OMOP.items():
        write(folder / f"{name.upper()}{suffix}", rows)
    write(folder / f"NOTE_NLP{suffix}", [{"note_nlp_id": 1, "note_id": 1}])
    if suffix == ".csv":  # as Athena writes it: with tabs, and no quoting
        rows = [OMOP["concept"][0].keys(), *(row.values() for row in OMOP["concept"])]
        (folder / "CONCEPT.csv").write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
    return folder
