"""Converts CSV cells to MIMIC's types, and detects what a spreadsheet or a wrong export has damaged."""

import re
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from msc_lib.errors import MscError
from msc_lib.icd.leading_zeros import refuse_lost_zeros
from msc_lib.sources.mimic_tables import TABLES, MimicTable

_NULLS = ("", "null", "na", "n/a", "#n/a", "nan", "none", "<na>", "\\n")
_CODE = r"^([0-9]{3}\.?[0-9]{0,2}|[A-Za-z]{1,2}[0-9][0-9A-Za-z]{0,2}\.?[0-9A-Za-z]{0,4})$"
# pandas writes 142345.0 in a column that has blanks, and R writes 100000 as 1e+05. Excel's 1.00E+07 has lost digits.
_EXACT_NUMBER = r"^(-?[0-9]+(\.00?)?|[1-9](\.[0-9])?e\+?0?[0-9])$"
_TEXT_PATTERNS = {
    "icd9_code": _CODE,
    "icd_code": _CODE,
    "note_id": r"^[^\x00-\x1f]{1,25}$",
    "note_type": r"^.{1,2}$",
    "category": r"^.{1,50}$",
    "description": r"^.{1,255}$",
}
_CODE_REMEDY = (
    "is not an ICD code. If the column was ever stored as numbers, as Excel does, its leading zeros are gone "
    "(042 became 42): use the original file, and import the column as text"
)
_NUMBER_REMEDY = (
    "is not a plain whole number of 32 bits. Correct it, or use the original file: a spreadsheet may have reformatted "
    "it, or split a note"
)
_REMEDIES = {
    "icd9_code": _CODE_REMEDY,
    "icd_code": _CODE_REMEDY,
    "icd_version": "is neither 9 nor 10. Correct it",
    "iserror": "is neither blank, 0 nor 1. Correct it",
}
_CHOICES = {"icd_version": (9, 10), "iserror": (0, 1)}
_EXCEL_ROWS = 1_048_575  # below the header
_EXCEL_CELL_CHARACTERS = 32_767


@dataclass
class BadCellError(Exception):
    index: int
    problem: str


def convert(cells: pa.ChunkedArray, field: pa.Field) -> pa.ChunkedArray:
    if field.name == "text":
        return cells
    trimmed = pc.utf8_trim_whitespace(cells)
    trimmed = pc.if_else(pc.is_in(pc.utf8_lower(trimmed), pa.array(_NULLS)), None, trimmed)
    if not field.nullable and trimmed.null_count:
        problem = "is blank. Fill it in, or use the original file: a spreadsheet may have split a long note into rows"
        raise BadCellError(pc.index(pc.is_null(trimmed), True).as_py(), problem)
    if field.name == "iserror":  # R and PostgreSQL take it for a truth value
        trimmed = pc.replace_substring_regex(trimmed, "(?i)^t(rue)?$", "1")
        trimmed = pc.replace_substring_regex(trimmed, "(?i)^f(alse)?$", "0")
    if pa.types.is_integer(field.type):
        numbers = _cast(trimmed, lambda part: _whole_numbers(part, field.type), _NUMBER_REMEDY)
        if field.name in _CHOICES:
            _require(pc.is_in(numbers, pa.array([*_CHOICES[field.name], None], field.type)), _REMEDIES[field.name])
        return numbers
    if pa.types.is_timestamp(field.type):
        remedy = "is not of the form 2150-01-31 or 2150-01-31 08:30:00. Use the original file, or leave the column out"
        return _cast(trimmed, lambda part: _times(part, field.type), remedy)
    remedy = _REMEDIES.get(field.name, "is longer than MIMIC allows, or holds a line break. Check the header's order")
    _require(pc.match_substring_regex(trimmed, _TEXT_PATTERNS[field.name]), remedy)
    if field.name in ("icd9_code", "icd_code"):
        return pc.replace_substring(trimmed, ".", "")
    return cells if field.name == "category" else trimmed  # MIMIC's own 'Physician ' is loaded as it is


def quotable(cell: str) -> str:
    """The cell for a message, if it is shaped like a number or a date: any other may be a piece of a note."""
    return f" ({cell})" if re.fullmatch(r"[0-9][0-9.,:/ E+-]{0,18}", cell) else ""


def _whole_numbers(cells: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray:
    if pc.all(pc.ascii_is_decimal(cells), min_count=0).as_py():
        return cells.cast(kind)
    exact = pc.if_else(pc.match_substring_regex(cells, _EXACT_NUMBER), cells, "no number")
    return exact.cast(pa.float64()).cast(kind)


def _times(cells: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray:
    # MIMIC's times have no zone, and R, BigQuery and Spark write them as UTC.
    for zone in ("Z", " UTC"):
        if pc.any(pc.ends_with(cells, zone)).as_py():
            cells = pc.replace_substring_regex(cells, f"{zone}$", "")
    return cells.cast(pa.timestamp("us")).cast(kind, safe=False)


def _cast(cells: pa.ChunkedArray, cast: Callable[[pa.ChunkedArray], pa.ChunkedArray], problem: str) -> pa.ChunkedArray:
    def fails_by(index: int) -> bool:
        try:
            cast(cells[: index + 1])
        except pa.ArrowInvalid:
            return True
        return False

    try:
        return cast(cells)
    except pa.ArrowInvalid:  # its message quotes the cell, and does not say which one it is
        raise BadCellError(bisect_left(range(len(cells)), True, key=fails_by), problem) from None


def _require(holds: pa.ChunkedArray, problem: str) -> None:
    if (index := pc.index(holds, False).as_py()) >= 0:
        raise BadCellError(index, problem)


class DamageCheck:
    """Damage that no single cell shows, such as a file cut off by Excel. Call `see` on each batch, then `finish`."""

    def __init__(self, path: Path, table: MimicTable) -> None:
        self.path = path
        self.table = table
        self.rows = 0
        self.longest_note = 0
        self.has_line_breaks = False
        self.escaped_notes = 0  # those that spell a line break as a backslash and an n
        self.icd9_codes: set[str] = set()

    def see(self, rows: pa.Table) -> None:
        self.rows += len(rows)
        if self.table.holds_notes:
            self._see_texts(rows["text"])
        else:
            codes = rows["icd9_code"] if self.table.mimic == 3 else _icd9_codes(rows)
            self.icd9_codes.update(codes.unique().drop_null().to_pylist())
        if "note_type" in rows.column_names:
            self._refuse_other_tables(set(rows["note_type"].unique().to_pylist()))

    def finish(self) -> None:
        if self.rows == _EXCEL_ROWS:
            raise MscError(
                f"{self.path} has exactly {self.rows:,} rows, where Excel cuts a file off. Use the original."
            )
        if self.longest_note == _EXCEL_CELL_CHARACTERS:
            raise MscError(
                f"The longest note in {self.path} has exactly {self.longest_note:,} characters, where Excel cuts a "
                "cell off. Use the original file."
            )
        if not self.has_line_breaks and 2 * self.escaped_notes > self.rows:
            raise MscError(
                f"The notes in {self.path} have \\n in place of their line breaks, as in the text format of COPY and "
                "of mysql. Export the file again as CSV (in psql: --csv, or COPY with FORMAT csv)."
            )
        refuse_lost_zeros(self.icd9_codes, self.path)

    def _see_texts(self, texts: pa.ChunkedArray) -> None:
        long_notes = texts.filter(pc.greater_equal(pc.binary_length(texts), _EXCEL_CELL_CHARACTERS))
        self.longest_note = max([self.longest_note, *pc.utf8_length(long_notes).to_pylist()])
        if not self.has_line_breaks:
            self.has_line_breaks = bool(pc.any(pc.match_substring_regex(texts, r"[\r\n]")).as_py())
            self.escaped_notes += pc.sum(pc.match_substring_regex(texts, r"\\n"), min_count=0).as_py()

    def _refuse_other_tables(self, note_types: set[str]) -> None:
        """A MIMIC-IV note gets its category from its table."""
        for other in TABLES:
            if other is not self.table and (foreign := note_types.intersection(other.note_types)):
                raise MscError(
                    f"{self.path} is read as the table {self.table.name}, but has notes of type {min(foreign)}, which "
                    f"belong in {other.name}. Give each table a file of its own, named for it."
                )


def _icd9_codes(rows: pa.Table) -> pa.ChunkedArray:
    return rows["icd_code"].filter(pc.equal(rows["icd_version"], 9))
