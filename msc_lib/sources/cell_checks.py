"""Converts a file's cells to their columns' types, and detects what a spreadsheet or a wrong export has damaged."""

import re
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from msc_lib.errors import MscError
from msc_lib.icd.codes import normalize_code
from msc_lib.icd.leading_zeros import refuse_lost_zeros
from msc_lib.sources.code_systems import icd_versions, named_version
from msc_lib.sources.contract import role_of
from msc_lib.sources.layouts import ID_WITH_ZEROS, TABLES, Column
from msc_lib.sources.site_names import Match

_NULLS = ("", "null", "na", "n/a", "#n/a", "nan", "none", "<na>", "\\n")
_CODE = r"^([0-9]{3}\.?[0-9]{0,2}|[A-Za-z]{1,2}[0-9][0-9A-Za-z]{0,2}\.?[0-9A-Za-z]{0,4})$"
# pandas writes 142345.0 in a column that has blanks, and R writes 100000 as 1e+05. Excel's 1.00E+07 has lost digits.
_EXACT_NUMBER = r"^(-?[0-9]+(\.00?)?|[1-9](\.[0-9])?e\+?0?[0-9])$"
_SCIENTIFIC = r"^[0-9](\.[0-9]+)?[eE]\+[0-9]+$"
_NUMERIC_ICD9 = r"^([0-9]{1,2}|[0-9]{1,2}\.[0-9]*|[0-9]{4,}\.0)$"
_CODE_REMEDY = (
    "is not an ICD code. If the column was ever stored as numbers, as Excel does, its leading zeros are gone "
    "(042 became 42): use the original file, and import the column as text"
)
_NUMBER_REMEDY = (
    "is not a plain whole number of 32 bits. Correct it, or use the original file: a spreadsheet may have reformatted "
    "it, or split a note"
)
_TIME_REMEDY = (
    "is not of the form 2150-01-31 or 2150-01-31 08:30:00. Export it in that form, or leave the column out (in your "
    "own layout, by the entry time= in MSC_SOURCE_MAPPING)"
)
_ID_REMEDY = "is in scientific notation, so digits are lost. Use the original file, and import the column as text"
_CHOICES = {"icd_version": ((9, 10), "is neither 9 nor 10"), "flag": ((0, 1), "is neither blank, 0 nor 1")}
_EXCEL_ROWS = 1_048_575  # below the header
_EXCEL_CELL_CHARACTERS = 32_767


@dataclass
class BadCellError(Exception):
    index: int
    problem: str


def convert(cells: pa.ChunkedArray, column: Column) -> pa.ChunkedArray:
    if column.kind == "text":
        return cells
    trimmed = pc.utf8_trim_whitespace(cells)
    trimmed = pc.if_else(pc.is_in(pc.utf8_lower(trimmed), pa.array(_NULLS)), None, trimmed)
    if column.need == "filled" and trimmed.null_count:
        problem = "is blank. Fill it in, or use the original file: a spreadsheet may have split a long note into rows"
        raise BadCellError(pc.index(pc.is_null(trimmed), True).as_py(), problem)
    if column.kind == "flag":  # R and PostgreSQL take it for a truth value
        trimmed = pc.replace_substring_regex(trimmed, "(?i)^t(rue)?$", "1")
        trimmed = pc.replace_substring_regex(trimmed, "(?i)^f(alse)?$", "0")
    if column.kind in ("number", *_CHOICES):
        numbers = _cast(trimmed, _whole_numbers, _NUMBER_REMEDY)
        if column.kind in _CHOICES:
            choices, problem = _CHOICES[column.kind]
            _require(pc.is_in(numbers, pa.array([*choices, None], numbers.type)), f"{problem}. Correct it")
        return numbers
    if column.kind == "time":
        return _cast(trimmed, _times, _TIME_REMEDY)
    if column.kind == "icd_code":
        _require(pc.match_substring_regex(trimmed, _CODE), _CODE_REMEDY)
        return pc.replace_substring(trimmed, ".", "")
    is_one_line = pc.invert(pc.match_substring_regex(trimmed, r"[\x00\r\n]"))
    _require(
        pc.and_(is_one_line, pc.less_equal(pc.utf8_length(trimmed), column.longest)),
        f"is longer than {column.longest} characters, or holds a line break. Check the header's order",
    )
    if column.kind == "id":
        _require(pc.invert(pc.match_substring_regex(trimmed, _SCIENTIFIC)), _ID_REMEDY)
        return pc.replace_substring_regex(trimmed, ID_WITH_ZEROS, r"\1")
    if column.name == "category":  # MIMIC's own 'Physician ' is loaded as it is
        return pc.if_else(trimmed.is_valid(), cells, None)
    return trimmed


def quotable(cell: str) -> str:
    """The cell for a message, if it is shaped like a number or a date: any other may be a piece of a note."""
    return f" ({cell})" if re.fullmatch(r"[0-9][0-9.,:/ E+-]{0,18}", cell) else ""


def _whole_numbers(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if pc.all(pc.ascii_is_decimal(cells), min_count=0).as_py():
        return cells.cast(pa.int32())
    exact = pc.if_else(pc.match_substring_regex(cells, _EXACT_NUMBER), cells, "no number")
    return exact.cast(pa.float64()).cast(pa.int32())


def _times(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """The time on the clock, in seconds. R, BigQuery and Spark add a zone to times that never had one."""
    extras = r"(:[0-9]{2})(\.[0-9]+)? ?(Z|UTC|[+-][0-9]{2}(:?[0-9]{2})?)?$"
    if pc.any(pc.match_substring_regex(cells, r"[.ZU+]|:.*-")).as_py():
        cells = pc.replace_substring_regex(cells, extras, r"\1")
    year_first = r"^([0-9]{4})[/.]?([0-9]{2})[/.]?([0-9]{2})\b"  # 21500131 or 2150/01/31; 01/02/2150 could be either
    if pc.any(pc.match_substring_regex(cells, year_first)).as_py():
        cells = pc.replace_substring_regex(cells, year_first, r"\1-\2-\3")
    return cells.cast(pa.timestamp("s"))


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

    def __init__(self, path: Path, match: Match) -> None:
        self.path = path
        self.table = match.table
        self.is_split = match.is_split  # then its rows may well be cut at any round length
        self.rows = 0
        self.longest_note = 0
        self.has_line_breaks = False
        self.escaped_notes = 0  # those that spell a line break as a backslash and an n
        self.icd9_codes: set[str] = set()

    def see(self, rows: pa.Table) -> None:
        """`rows` has the names of its columns' roles."""
        self.rows += len(rows)
        if "text" in rows.column_names:
            self._see_texts(rows["text"])
        if "code" in rows.column_names:
            self._see_codes(role_of(self.table, rows, "code"), role_of(self.table, rows, "code_system"))
        if "note_type" in rows.column_names:
            self._refuse_other_tables(set(rows["note_type"].unique().to_pylist()))

    def finish(self) -> None:
        if self.rows == _EXCEL_ROWS:
            raise MscError(
                f"{self.path} has exactly {self.rows:,} rows, where Excel cuts a file off. Use the original."
            )
        if self.longest_note == _EXCEL_CELL_CHARACTERS and not self.is_split:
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
            # RTF has words such as \noproof, and may need no line break.
            self.has_line_breaks = bool(pc.any(pc.match_substring_regex(texts, r"[\r\n]|\{\\rtf")).as_py())
            self.escaped_notes += pc.sum(pc.match_substring_regex(texts, r"\\n"), min_count=0).as_py()

    def _see_codes(self, codes: pa.Array, systems: pa.Array) -> None:
        self.icd9_codes.update(
            map(normalize_code, codes.filter(pc.equal(icd_versions(codes, systems), 9)).unique().to_pylist())
        )
        icd9 = pa.array(
            [each for each in systems.unique().drop_null().to_pylist() if named_version(each) == 9], pa.string()
        )
        if damaged := codes.filter(pc.and_(pc.is_in(systems, icd9), pc.match_substring_regex(codes, _NUMERIC_ICD9))):
            raise MscError(f"{self.path}: the ICD-9 code {damaged[0]} {_CODE_REMEDY}.")

    def _refuse_other_tables(self, note_types: set[str]) -> None:
        """A MIMIC-IV note gets its category from its table."""
        for other in TABLES:
            if other is not self.table and (foreign := note_types.intersection(other.note_types)):
                raise MscError(
                    f"{self.path} is read as the table {self.table.name}, but has notes of type {min(foreign)}, which "
                    f"belong in {other.name}. Give each table a file of its own, named for it."
                )
