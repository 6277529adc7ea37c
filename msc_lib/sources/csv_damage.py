"""What a spreadsheet or an export does to a file that still leaves every single cell looking right."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from msc_lib.errors import MscError
from msc_lib.icd.leading_zeros import refuse_lost_zeros
from msc_lib.sources.mimic_tables import TABLES, MimicTable

_EXCEL_ROWS = 1_048_575  # below the header
_EXCEL_CELL_CHARACTERS = 32_767


class DamageCheck:
    """Sees each batch of a file, and gives its verdict at the end."""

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
