"""Finds a source's CSV and Parquet files, tells which table each one is, and reads its checked rows."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow as pa

from msc_lib.errors import MscError
from msc_lib.sources import csv_rows, parquet_rows
from msc_lib.sources.cell_checks import BadCellError, DamageCheck, convert, quotable
from msc_lib.sources.csv_rows import Header
from msc_lib.sources.layouts import DISCHARGE, OMOP, OMOP_CONCEPT, RADIOLOGY, SITE, SITE_NOTES, TABLES, Column, Table
from msc_lib.sources.site_names import SETTING, Match, SiteNames, plain_name

# In a folder the names decide, because PROCEDURES_ICD has the same header as DIAGNOSES_ICD.
_MIMIC_NAME = r"(noteevents|discharge|radiology|diagnoses_icd)(?!_detail)"
# OMOP's names take only a number after them, since note_nlp and concept_ancestor are other tables.
_OTHER_NAME = r"notes|diagnoses|(note|condition_occurrence|concept)(?=[-_ ]*[0-9.])"
_SUFFIX = r"\.([ct]sv(\.gz)?|parquet)"
_READABLE = f".*{_SUFFIX}"
_OTHER_FORMS = r"(.*\.[ct]sv.*|\.(xlsx?|zip|gz))"
_MIMIC4_MODULES = ("hosp", "note")


@dataclass(frozen=True)
class TableFile:
    path: Path
    header: Header | None  # a Parquet file has none
    match: Match

    @property
    def table(self) -> Table:
        return self.match.table

    def read(self, wanted: Callable[[Column], bool] = lambda column: True) -> Iterator[pa.Table]:
        """The wanted columns that the file has, under the layout's names and in their types."""
        columns = {column: name for column, name in self.match.found.items() if wanted(column)}
        damage = DamageCheck(self.path, self.match)
        if self.header:
            parts = csv_rows.read_rows(self.header, list(dict.fromkeys(columns.values())))
        else:
            parts = parquet_rows.read_rows(self.path, columns)
        for first_row, cells in parts:
            rows = pa.table({each.name: self._convert(cells[name], each, first_row) for each, name in columns.items()})
            damage.see(self.by_role(rows))
            yield rows
        damage.finish()

    def by_role(self, rows: pa.Table) -> pa.Table:
        """Renames the columns of `read` for their roles."""
        roles = {column.name: column.role or column.name for column in self.table.columns}
        return rows.rename_columns([roles[name] for name in rows.column_names])

    def _convert(self, cells: pa.ChunkedArray, column: Column, first_row: int) -> pa.ChunkedArray:
        try:
            return convert(cells, column)
        except BadCellError as bad:
            place, cell = f"{self.path}, row {first_row + bad.index:,}", cells[bad.index].as_py() or ""
            value = "" if self.table.holds == "notes" else quotable(cell)
            raise MscError(f"{place}: {self.match.found[column]}{value} {bad.problem}.") from None


def site_names() -> SiteNames:
    return SiteNames(os.environ.get(SETTING, ""))


def find_files(paths: Sequence[Path]) -> list[TableFile]:
    """A folder's files are picked by name. A file that is named itself may be called anything."""
    if missing := [path for path in paths if not path.exists()]:
        raise MscError(f"There is no file or folder {missing[0]}.")
    names = site_names()
    found = {file.resolve(): file for path in paths for file in _files_at(path, names)}
    for resolved, path in found.items():
        if resolved.suffix.lower() == ".gz" and resolved.with_suffix("") in found:
            raise MscError(f"Both {path} and its unpacked copy are there. Move one of them away.")
    files = [_identified(path, names) for path in found.values()]
    if other := next((file for file in files if file.table.layout != files[0].table.layout), None):
        raise MscError(
            f"{files[0].path} is in {files[0].table.layout} and {other.path} is in {other.table.layout}, whose ids "
            "do not go together. Name the files of one of them."
        )
    return files


def _identified(path: Path, names: SiteNames) -> TableFile:
    if "procedures_icd" in path.name.lower():
        raise MscError(f"{path} holds procedure codes, which look like diagnosis codes. Give diagnoses_icd.")
    header = None if _is_parquet(path) else csv_rows.read_header(path, names.header_names(TABLES))
    columns = header.names if header else parquet_rows.column_names(path)
    matches = [names.match(table, columns) for table in ((*SITE, *TABLES) if names.names_columns() else TABLES)]
    match = next((each for each in matches if not each.lacking), None) or max(
        matches, key=lambda each: _nearness(each, path)
    )
    match.require_complete(path)
    file = TableFile(path, header, match)
    if header and match.is_split and f"{header.separator} " in header.text:
        raise MscError(
            f"{path} has a space after its separators, which would end up inside the words of split notes. "
            "Export it as standard CSV, with no padding."
        )
    if match.table is OMOP_CONCEPT and header and header.separator == "\t" and '"' not in header.text:
        # OHDSI's vocabulary downloads quote nothing, though names hold quotes.
        return replace(file, header=replace(header, is_quoted=False))
    if match.table is DISCHARGE and _is_radiology(file):
        return replace(file, match=replace(match, table=RADIOLOGY))
    return file


def _nearness(match: Match, path: Path) -> tuple[int, bool]:
    """A file that shares only a column or two with any layout most likely holds a site's own notes."""
    is_named = _stem(path).rstrip("_0123456789") == match.table.name
    return len(match.found) + 2 * is_named + (match.table in SITE), match.table is SITE_NOTES


def _is_radiology(file: TableFile) -> bool:
    """MIMIC-IV's two note tables have the same columns."""
    name = file.path.name.lower()
    types = {column: name for column, name in file.match.found.items() if column.name == "note_type"}
    if "radiology" in name or "discharge" in name or not types:
        return "radiology" in name
    parts = csv_rows.read_rows(file.header, ["note_type"]) if file.header else parquet_rows.read_rows(file.path, types)
    return next((rows.column(0)[0].as_py() for _, rows in parts), None) in RADIOLOGY.note_types


def is_table_of_notes(path: Path, head: bytes, names: SiteNames) -> bool:
    known = names.header_names(TABLES)
    # Parsing the first lines of each of thousands of notes would take longer than annotating them.
    words = plain_name(head.decode(errors="replace"))
    header = csv_rows.find_header(path, head, known) if any(name in words for name in known) else None
    return header is not None and any(
        "text" in names.match(table, header.names).roles for table in (*SITE, *OMOP, DISCHARGE)
    )


def _is_parquet(path: Path) -> bool:
    return path.suffix.lower() == ".parquet"


def _files_at(path: Path, names: SiteNames) -> list[Path]:
    if not path.is_dir():
        return [path]
    if _is_parquet(path):  # as Spark writes a table
        if parts := sorted(part for part in path.rglob("[!._]*.parquet") if part.is_file()):
            return parts
        raise MscError(f"The folder {path} holds no .parquet file. Export the table again, or move the folder away.")
    return [file for entry in _table_entries(path, names) for file in _files_at(entry, names)]


def _name_pattern(names: SiteNames) -> str:
    own = (_start_of_file_name(name) for table in (*SITE, *OMOP) if (name := names.table(table)))
    return f"(?i)({'|'.join([_MIMIC_NAME, _OTHER_NAME, *map(re.escape, own)])})"


def _start_of_file_name(name: str) -> str:
    """The mapping may name a table, as in `ehr.docs`, or a file, as in `export/docs.csv`."""
    stem, suffixes = re.subn(f"(?i){_SUFFIX}$", "", name)
    return Path(stem).name if suffixes else name.rpartition(".")[2]


def named_as_tables(folder: Path, names: SiteNames) -> list[Path]:
    """The entries that are named for a table, in a form that we read or in another."""
    try:
        entries = list(folder.iterdir())
        modules = [entry for entry in entries if entry.name.lower() in _MIMIC4_MODULES and entry.is_dir()]
        entries += [entry for module in modules for entry in module.iterdir()]
    except OSError as error:
        raise MscError(f"Cannot list {error.filename}: {error.strerror}. Check that you may read it.") from None
    any_form = re.compile(rf"{_name_pattern(names)}({_READABLE}|{_OTHER_FORMS}|\.txt)")
    left_out = tuple(table.name for table in (*SITE, *OMOP) if names.table(table) == "")
    return sorted(each for each in entries if any_form.fullmatch(each.name) and not _stem(each).startswith(left_out))


def _table_entries(folder: Path, names: SiteNames) -> Iterable[Path]:
    """A table that is there only in another form is refused, since its rows would be missing unnoticed."""
    entries = named_as_tables(folder, names)
    readable = [each for each in entries if re.fullmatch(_READABLE, each.name.lower())]
    readable = [each for each in readable if each.is_file() or _is_parquet(each)]
    stems = set(map(_stem, readable))
    if unread := [each for each in entries if _stem(each) not in stems and not _is_readme(each)]:
        raise MscError(
            f"{unread[0]} is named for a table, but is not a .csv, .tsv or .parquet file (the first two may end in "
            f".gz). Put it into {unread[0].parent} in that form, or move it away."
        )
    if not readable:
        raise MscError(
            f"{folder} holds no .csv, .tsv or .parquet file with a name that msc knows: notes and diagnoses (your own "
            "layout), note and condition_occurrence (OMOP), or MIMIC's tables. Name the files themselves, or give "
            f"their names in {SETTING}, as in notes=clin_docs.csv, diagnoses=billing.csv."
        )
    tables = {_stem(each) for each in readable if _is_parquet(each)}
    if twice := [each for each in readable if _stem(each) in tables and not _is_parquet(each)]:
        raise MscError(f"{twice[0]} is there as Parquet too. Move one of them away, or name the files themselves.")
    return readable


def _is_readme(entry: Path) -> bool:
    return entry.name.lower() in ("note.txt", "notes.txt")


def _stem(path: Path) -> str:
    return plain_name(path.name).partition(".")[0]
