"""Reads a CSV file as columns of strings, a few megabytes at a time. No error quotes the file."""

import csv
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from msc_lib.errors import MscError
from msc_lib.sources.site_names import EXAMPLE, plain_name
from msc_lib.text.batch import MAX_NOTE_CHARACTERS

BLOCK_BYTES = 4 << 20
_MAX_ROW_BYTES = 5 * MAX_NOTE_CHARACTERS  # four bytes a character, and room for the rest
_HEAD_BYTES = 1 << 16
_SEPARATORS = ",;\t|"
_QUOTE = ord('"')


@dataclass(frozen=True)
class Header:
    path: Path
    names: list[str]  # lower case, with underscores
    separator: str
    line: int
    end: int  # in bytes
    text: str  # as it stands in the file
    is_quoted: bool = True  # if not, a quote in the file is a character like any other


def read_header(path: Path, known_names: Collection[str]) -> Header:
    with _opened(path) as stream:
        header = find_header(path, stream.read(_HEAD_BYTES), known_names)
    if header is None:
        raise MscError(
            f"{path} has no header line with a column name that msc knows, such as note_id or patient_id. Give your "
            f"own names in a setting such as {EXAMPLE}. The file "
            "must be CSV in UTF-8 (in Excel: CSV UTF-8), and end in .gz if it is gzipped."
        )
    return header


def find_header(path: Path, head: bytes, known_names: Collection[str]) -> Header | None:
    """Finds the header below any title lines, and the separator that it uses."""
    end = 0
    for number, line in enumerate(head.splitlines(keepends=True), 1):
        end += len(line)
        text = line.decode("utf-8-sig", errors="replace")
        for separator in _SEPARATORS:
            (cells,) = csv.reader([text], delimiter=separator, skipinitialspace=True)
            names = list(map(plain_name, cells))
            if len(names) > 1 and any(name in known_names for name in names):
                return Header(path, names, separator, number, end, text)
    return None


def read_rows(header: Header, columns: Sequence[str]) -> Iterator[tuple[int, pa.Table]]:
    """Tables of the named columns, each with the number of its first row. Empty rows are left out."""
    if repeated := [name for name in columns if header.names.count(name) > 1]:
        raise MscError(f"{header.path} has two columns named {repeated[0]}. Remove or rename one of them.")
    wanted = [str(header.names.index(name)) for name in columns]
    unnamed = [str(position) for position, name in enumerate(header.names) if position and not name]
    first_row = 1
    for block in _blocks(header):
        table = _parse(header, block, wanted + unnamed, first_row)
        if any(table[name].null_count < len(table) for name in unnamed):
            raise MscError(
                f"{header.path} has values in a column with no name, as when a spreadsheet splits a note at its "
                "commas. Use the original file, or name the column."
            )
        table = _without_empty_rows(table.select(wanted).rename_columns(columns))
        _refuse_repeated_header(header, table, first_row)
        if len(table):
            yield first_row, table
        first_row += len(table)


def _refuse_repeated_header(header: Header, table: pa.Table, first_row: int) -> None:
    name = table.column_names[0]
    spelled = pc.match_substring_regex(
        table[name], "(?i)^\\W*" + "[ _-]+".join(map(re.escape, name.split("_"))) + " *$"
    )
    if (row := pc.index(spelled, True).as_py()) >= 0:
        raise MscError(
            f"{header.path}, row {first_row + row:,}: the header again, as when files are joined. Remove that line."
        )


@contextmanager
def _opened(path: Path) -> Iterator[pa.NativeFile]:
    try:
        with pa.input_stream(path, compression="gzip" if path.suffix.lower() == ".gz" else None) as stream:
            yield stream
    except OSError as error:
        raise MscError(
            f"Cannot read {path}: {error}. Check that it is whole, that you may read it, and that it ends in .gz only "
            "if it is gzipped."
        ) from None


def _blocks(header: Header) -> Iterator[bytes]:
    """Whole rows. Arrow's own streaming reader refuses a row longer than its block, and accepts broken quoting."""
    line, rest = header.line + 1, b""
    with _opened(header.path) as stream:
        stream.read(header.end)
        while True:
            # A long row doubles the block, or scanning it again each time would take quadratic time.
            more = stream.read(max(BLOCK_BYTES, min(len(rest), _MAX_ROW_BYTES + 1 - len(rest))))
            block = rest + (more or b"\n")
            end = _end_of_whole_rows(header, block, line)
            block, rest = block[:end], block[end:]
            _check_encoding(header, block, line)
            if block and not block.isspace():
                yield block
            line += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
            if rest and (not more or len(rest) > _MAX_ROW_BYTES):
                raise MscError(
                    f"{header.path}, line {line:,}: the row that starts here does not end"
                    f"{f' within {_MAX_ROW_BYTES:,} bytes' if more else ''}. The file was cut short, a closing quote "
                    f"is missing, or a note is far over {MAX_NOTE_CHARACTERS:,} characters. Copy or export it again."
                )
            if not more:
                return


def _end_of_whole_rows(header: Header, block: bytes, line: int) -> int:
    data = np.frombuffer(block, np.uint8)
    quotes = np.flatnonzero(data == _QUOTE) if header.is_quoted else np.empty(0, np.int64)
    opening, closing = quotes[::2], quotes[1::2]
    is_inner = ~np.isin(np.arange(256), list(f'{header.separator}"\r\n'.encode()))
    before, after = data.take(opening - 1, mode="clip"), data.take(closing + 1, mode="clip")
    stray = np.concatenate([opening[is_inner[before]], closing[is_inner[after]]])
    if len(stray):
        line += block.count(b"\n", 0, stray.min())
        raise MscError(
            f"{header.path}, line {line:,}: a quote stands inside a field, or an earlier one was never closed. Export "
            'the file as standard CSV: quotes right next to the separators, and "" (not \\") for a quote in a note.'
        )
    starts, stops = np.append(0, closing + 1), np.append(opening, len(block))[: len(closing) + 1]
    unquoted = starts < stops
    for start, stop in zip(starts[unquoted][::-1], stops[unquoted][::-1], strict=True):
        if (end := max(block.rfind(b"\n", start, stop), block.rfind(b"\r", start, stop))) >= 0:
            return end + 1
    return 0


def _check_encoding(header: Header, block: bytes, line: int) -> None:
    try:
        block.decode()
    except UnicodeDecodeError as error:
        line += block.count(b"\n", 0, error.start)
        raise MscError(f"{header.path}, line {line:,}: not UTF-8. Save it as UTF-8 (in Excel: CSV UTF-8).") from None


def _parse(header: Header, block: bytes, positions: list[str], first_row: int) -> pa.Table:
    ragged = []

    def skip_if_empty(row: pyarrow.csv.InvalidRow) -> str:
        if not row.text.replace(header.separator, "").strip():
            return "skip"
        ragged.append((row.number, row.actual_columns))
        return "error"

    names = [str(position) for position in range(len(header.names))]
    try:
        return pyarrow.csv.read_csv(
            pa.BufferReader(block),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=len(block) + 1, column_names=names),
            pyarrow.csv.ParseOptions(
                delimiter=header.separator,
                quote_char=header.is_quoted and '"',
                newlines_in_values=True,
                invalid_row_handler=skip_if_empty,
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                include_columns=positions,
                column_types=dict.fromkeys(positions, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:  # its message quotes the row
        number, fields = ragged[0]
        raise MscError(
            f"{header.path}, row {first_row + number - 1:,}: {fields} fields, where the header has {len(names)}. "
            "A note was split or left unquoted, or this line is a footer or a rule. Mend it, or export the file again "
            "as CSV (in psql: --csv)."
        ) from None


def _without_empty_rows(table: pa.Table) -> pa.Table:
    if any(column.null_count == 0 for column in table.columns):
        return table
    filled = pc.is_valid(table.column(0))
    for column in table.columns[1:]:
        filled = pc.or_(filled, pc.is_valid(column))
    return table.filter(filled)
