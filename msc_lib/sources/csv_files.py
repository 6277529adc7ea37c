"""Finds MIMIC's CSV files, tells which table each one is, and reads its checked rows."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from msc_lib.errors import MscError
from msc_lib.sources.csv_checks import BadCellError, DamageCheck, convert, quotable
from msc_lib.sources.csv_rows import Header, column_name, read_header, read_rows
from msc_lib.sources.mimic_tables import DIAGNOSES_3, DIAGNOSES_4, DISCHARGE, NOTEEVENTS, RADIOLOGY, MimicTable

# In a folder the names decide, because PROCEDURES_ICD has the same header as DIAGNOSES_ICD.
_TABLE = r"(noteevents|discharge|radiology|diagnoses_icd)(?!_detail)"
_READABLE = re.compile(rf"{_TABLE}.*\.[ct]sv(\.gz)?", re.IGNORECASE)
_ANY_FORM = re.compile(rf"{_TABLE}(.*\.[ct]sv.*|\.(txt|xlsx?|parquet|zip|gz))", re.IGNORECASE)
_MIMIC4_MODULES = ("hosp", "note")


@dataclass(frozen=True)
class MimicFile:
    header: Header
    table: MimicTable

    @property
    def path(self) -> Path:
        return self.header.path

    def read(self, columns: Iterable[str]) -> Iterator[pa.Table]:
        """Those of `columns` that the file has, in their table's types. They must include the required ones."""
        names = [name for name in columns if name in self.header.names]
        damage = DamageCheck(self.path, self.table)
        for first_row, cells in read_rows(self.header, names):
            table = pa.table({name: self._convert(cells[name], name, first_row) for name in names})
            damage.see(table)
            yield table
        damage.finish()

    def _convert(self, cells: pa.ChunkedArray, name: str, first_row: int) -> pa.ChunkedArray:
        try:
            return convert(cells, self.table.columns.field(name))
        except BadCellError as bad:
            place, cell = f"{self.path}, row {first_row + bad.index:,}", cells[bad.index].as_py() or ""
            if column_name(cell) == name:
                raise MscError(f"{place}: the header again, as when files are joined. Remove that line.") from None
            value = "" if self.table.holds_notes else quotable(cell)
            raise MscError(f"{place}: {name}{value} {bad.problem}.") from None


def find_files(paths: Sequence[Path]) -> list[MimicFile]:
    """A folder's files are picked by name. A file that is named itself may be called anything."""
    if missing := [path for path in paths if not path.exists()]:
        raise MscError(f"There is no file or folder {missing[0]}.")
    found = {file.resolve(): file for path in paths for file in (table_files(path) if path.is_dir() else [path])}
    for resolved, path in found.items():
        if resolved.suffix.lower() == ".gz" and resolved.with_suffix("") in found:
            raise MscError(f"Both {path} and its unpacked copy are there. Move one of them away.")
    headers = (read_header(path) for path in found.values())
    return [MimicFile(header, _table_of(header)) for header in headers]


def _is_radiology(header: Header) -> bool:
    """MIMIC-IV's two note tables have the same columns."""
    name = header.path.name.lower()
    if "radiology" in name or "discharge" in name or "note_type" not in header.names:
        return "radiology" in name
    first_types = (types["note_type"][0].as_py() for _, types in read_rows(header, ["note_type"]))
    return next(first_types, None) in RADIOLOGY.note_types


def _table_of(header: Header) -> MimicTable:
    if "procedures_icd" in header.path.name.lower():
        raise MscError(f"{header.path} holds procedure codes, which look like diagnosis codes. Give diagnoses_icd.")
    mimic4_notes = RADIOLOGY if _is_radiology(header) else DISCHARGE
    tables = (NOTEEVENTS, mimic4_notes, DIAGNOSES_3, DIAGNOSES_4)
    lacking = {table: [column for column in table.required if column not in header.names] for table in tables}
    if complete := [table for table in tables if not lacking[table]]:
        return complete[0]
    nearest = max(tables, key=lambda table: len(set(table.columns.names) & set(header.names)) - len(lacking[table]))
    raise MscError(
        f"{header.path} looks like MIMIC's {nearest.name} but has no column {' or '.join(lacking[nearest])}. "
        f"It needs at least {', '.join(nearest.required)}."
    )


def named_as_tables(folder: Path) -> list[Path]:
    """The entries that are named for a table, in a form that we read or in another."""
    try:
        entries = list(folder.iterdir())
        modules = [entry for entry in entries if entry.name.lower() in _MIMIC4_MODULES and entry.is_dir()]
        entries += [entry for module in modules for entry in module.iterdir()]
    except OSError as error:
        raise MscError(f"Cannot list {error.filename}: {error.strerror}. Check that you may read it.") from None
    return sorted(entry for entry in entries if _ANY_FORM.fullmatch(entry.name))


def table_files(folder: Path) -> list[Path]:
    """A table that is there only in another form is refused, since its rows would be missing unnoticed."""
    entries = named_as_tables(folder)
    files = [entry for entry in entries if _READABLE.fullmatch(entry.name) and entry.is_file()]
    stems = set(map(_stem, files))
    if unread := [entry for entry in entries if _stem(entry) not in stems]:
        raise MscError(
            f"{unread[0]} is named for a MIMIC table, but is not a .csv or .tsv file, with or without .gz. Put it "
            f"into {unread[0].parent} in that form, or move it away."
        )
    if not files:
        raise MscError(
            f"{folder} holds no MIMIC file. Name the folder that has NOTEEVENTS and DIAGNOSES_ICD (MIMIC-III), or "
            "discharge, radiology and diagnoses_icd (MIMIC-IV), as .csv or .csv.gz."
        )
    return files


def _stem(path: Path) -> str:
    return path.name.lower().partition(".")[0]
