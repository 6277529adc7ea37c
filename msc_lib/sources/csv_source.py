"""A source that reads MIMIC-III and MIMIC-IV from their CSV files, with no database."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from msc_lib.errors import MscError
from msc_lib.sources.csv_files import MimicFile, find_files
from msc_lib.sources.source import DIAGNOSES, MIMIC4_CATEGORIES, NOTES, with_text_ids


class CsvSource:
    """Some faults, such as a repeated id, show only at the end: read to there before keeping a result."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self.paths = list(paths)
        self.files = find_files(self.paths)

    def notes(self) -> Iterator[pa.RecordBatch]:
        ids: dict[int, list[pa.Array]] = {}
        for file in self.files:
            if file.table.holds_notes:
                optional = "iserror" if file.table.mimic == 3 else "note_type"
                for table in file.read((*file.table.required, optional)):
                    for batch in _as_notes(file, table):
                        ids.setdefault(file.table.mimic, []).append(batch["note_id"])
                        yield batch
        if not ids:
            raise MscError(
                f"There are no notes in {self._where()}. They are in NOTEEVENTS (empty in the public demo of "
                "MIMIC-III), or in discharge and radiology (MIMIC-IV-Note, a download of its own)."
            )
        for parts in ids.values():
            self._refuse_repeats(pa.chunked_array(parts))

    def diagnoses(self) -> Iterator[pa.RecordBatch]:
        for file in self.files:
            if not file.table.holds_notes:
                for table in file.read(file.table.required):
                    yield from _as_diagnoses(file, table)

    def _where(self) -> str:
        return ", ".join(map(str, self.paths))

    def _refuse_repeats(self, ids: pa.ChunkedArray) -> None:
        counts = ids.value_counts()
        if repeated := counts.field("values").filter(pc.greater(counts.field("counts"), 1)):
            raise MscError(
                f"The note id {repeated[0]} occurs more than once in {self._where()} ({len(repeated):,} ids do). "
                "Remove the second copy, or give each note an id of its own."
            )


def _as_notes(file: MimicFile, table: pa.Table) -> list[pa.RecordBatch]:
    rows = len(table)
    if file.table.mimic == 3:
        category = pc.utf8_trim_whitespace(table["category"]).fill_null("")
    else:
        category = pa.repeat(MIMIC4_CATEGORIES[file.table.name], rows)
    flags = table["iserror"].fill_null(0) if "iserror" in table.column_names else pa.repeat(0, rows)
    ids = [table[file.table.key[0]], pa.repeat(file.table.mimic, rows), table["subject_id"], table["hadm_id"]]
    return _batches([*ids, category, flags, table["text"]], NOTES)


def _as_diagnoses(file: MimicFile, table: pa.Table) -> list[pa.RecordBatch]:
    rows = len(table)
    codes = (
        [table["icd9_code"], pa.repeat(9, rows)] if file.table.mimic == 3 else [table["icd_code"], table["icd_version"]]
    )
    return _batches([pa.repeat(file.table.mimic, rows), table["hadm_id"], *codes], DIAGNOSES)


def _batches(columns: list[pa.ChunkedArray], schema: pa.Schema) -> list[pa.RecordBatch]:
    return list(map(with_text_ids, pa.table(columns, names=schema.names).cast(schema).to_batches()))
