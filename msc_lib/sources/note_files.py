"""Notes for `msc annotate`: .txt files, MIMIC CSV files, or folders of either."""

import os
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

import pyarrow as pa

from msc_lib.errors import MscError
from msc_lib.sources.csv_files import named_as_tables
from msc_lib.sources.csv_rows import find_header
from msc_lib.sources.csv_source import CsvSource
from msc_lib.sources.source import BATCH_BYTES, skip_reasons
from msc_lib.text.batch import MAX_NOTE_CHARACTERS, TOO_LONG

_MAX_NOTE_BYTES = 4 * (MAX_NOTE_CHARACTERS + 1)  # with a byte-order mark
_HEADER_BYTES = 512


def read_notes(paths: Sequence[Path], on_skip: Callable[[str, str], None]) -> Iterator[pa.RecordBatch]:
    """Batches of note_id, category and text, in the order given. A text file's id is its name without `.txt`."""
    files = [file for path in paths for file in _text_files_in(path) or [path]]
    stems_differ = len({file.stem for file in files}) == len(files)
    for is_text, group in groupby(files, key=_is_text_file):
        alike = list(group)
        yield from _text_batches(alike, stems_differ) if is_text else _csv_batches(alike, on_skip)


def _is_text_file(path: Path) -> bool:
    return path.suffix.lower() == ".txt" and path.is_file()


def _text_files_in(path: Path) -> list[Path]:
    """None for a file, and for a folder of MIMIC's tables, whose LICENSE.txt is no note."""
    if path.is_file() and path.suffix.lower() not in (".txt", ".csv", ".tsv", ".gz"):
        raise MscError(
            f"{path} is neither a note (.txt) nor a MIMIC file (.csv, .tsv, or either with .gz). Save it as one."
        )
    if not path.is_dir() or not all(map(_is_text_file, named_as_tables(path))):
        return []
    if notes := sorted(filter(_is_text_file, path.glob("[!.]*"))):
        return notes
    raise MscError(f"{path} holds no .txt note and no MIMIC file. Name the very folder that they are in.")


def _text_batches(group: list[Path], stems_differ: bool) -> Iterator[pa.RecordBatch]:
    rows, size = [], 0
    for file in group:
        text = _read_text(file)
        note_id = os.fsencode(file.stem if stems_differ else file).decode(errors="backslashreplace")
        rows.append({"note_id": note_id, "category": "", "text": text})
        if (size := size + len(text)) >= BATCH_BYTES or file is group[-1]:
            yield pa.RecordBatch.from_pylist(rows)
            rows, size = [], 0


def _read_text(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            content = stream.read(_MAX_NOTE_BYTES + 1)
        too_large = len(content) > _MAX_NOTE_BYTES
        text = "" if too_large else content.decode("utf-8-sig")
    except OSError as error:
        raise MscError(f"Cannot read {file}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        raise MscError(f"{file} is not UTF-8 (byte {error.start:,}). Save it again with the encoding UTF-8.") from None
    if (header := find_header(file, content[:_HEADER_BYTES])) and "text" in header.names:
        raise MscError(f"{file} is a table of notes, not one note. Rename it to end in .csv or .tsv.")
    if too_large or len(text) > MAX_NOTE_CHARACTERS:
        raise MscError(f"{file} is {TOO_LONG}, the limit for one note. Split it.")
    if "\0" in text:
        raise MscError(f"{file} holds NUL bytes, as UTF-16 and binary files do. Save it again as UTF-8 text.")
    return text


def _csv_batches(paths: list[Path], on_skip: Callable[[str, str], None]) -> Iterator[pa.RecordBatch]:
    for batch in CsvSource(paths).notes():
        reasons = skip_reasons(batch)
        for note_id, reason in zip(batch["note_id"].filter(reasons.is_valid()), reasons.drop_null(), strict=True):
            on_skip(note_id.as_py(), reason.as_py())
        yield batch.filter(reasons.is_null())
