"""Notes for `msc annotate`: files of one note each, tables of notes, or folders of either."""

import os
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from msc_lib.errors import MscError
from msc_lib.sources.file_source import FileSource
from msc_lib.sources.markup import plain_texts
from msc_lib.sources.site_names import SiteNames
from msc_lib.sources.source import BATCH_BYTES, SKIP_REASONS, skip_reasons
from msc_lib.sources.table_files import is_table_of_notes, named_as_tables, site_names
from msc_lib.text.batch import MAX_NOTE_CHARACTERS, TOO_LONG

_MAX_NOTE_BYTES = 4 * (MAX_NOTE_CHARACTERS + 1)  # with a byte-order mark
_HEADER_BYTES = 512
_FORMAT_OF_SUFFIX = {".txt": "text", ".html": "html", ".htm": "html", ".xhtml": "html", ".rtf": "rtf"}
_TABLE_SUFFIXES = (".csv", ".tsv", ".gz", ".parquet")
OnSkip = Callable[[str, str], None]  # takes a note's id, and why it is left out


def read_notes(paths: Sequence[Path], on_skip: OnSkip) -> Iterator[pa.RecordBatch]:
    """Batches of note_id, category, text and converted, in the order given. A note's file name gives its id."""
    names = site_names()
    files = [file for path in paths for file in _note_files_in(path, names) or [path]]
    stems_differ = len({file.stem for file in files}) == len(files)
    for is_note, group in groupby(files, key=_is_note_file):
        if is_note:
            yield from _note_batches(list(group), stems_differ, names, on_skip)
        else:
            yield from (_without(batch, skip_reasons(batch), on_skip) for batch in FileSource(group).notes())


def _is_note_file(path: Path) -> bool:
    return path.suffix.lower() in _FORMAT_OF_SUFFIX and path.is_file()


def _note_files_in(path: Path, names: SiteNames) -> list[Path]:
    """None for a file, and for a folder of tables, whose LICENSE.txt is no note."""
    suffix = path.suffix.lower()
    if path.is_file() and suffix not in (*_FORMAT_OF_SUFFIX, *_TABLE_SUFFIXES):
        raise MscError(
            f"{path} is neither a note (.txt, .html or .rtf) nor a table of notes (.csv, .tsv, either with .gz, or "
            ".parquet). Save it as one."
        )
    if not path.is_dir() or suffix == ".parquet" or not all(map(_is_note_file, named_as_tables(path, names))):
        return []
    if notes := sorted(filter(_is_note_file, path.glob("[!.]*"))):
        return notes
    raise MscError(
        f"{path} holds no note (.txt, .html or .rtf), and no file that is named for a table, such as notes.csv. "
        "Name the very folder that they are in, or the files themselves."
    )


def _note_batches(group: list[Path], stems_differ: bool, names: SiteNames, on_skip: OnSkip) -> Iterator[pa.RecordBatch]:
    rows, size = [], 0
    for file in group:
        text = _read_text(file, names)
        note_id = os.fsencode(file.stem if stems_differ else file).decode(errors="backslashreplace")
        rows.append((note_id, text, _FORMAT_OF_SUFFIX[file.suffix.lower()]))
        if (size := size + len(text)) >= BATCH_BYTES or file is group[-1]:
            ids, texts, formats = (pa.array(column, pa.string()) for column in zip(*rows, strict=True))
            texts, converted = plain_texts(texts, formats)
            notes = {"note_id": ids, "category": pa.repeat("", len(ids)), "text": texts, "converted": converted}
            reasons = pc.if_else(texts.is_null(), SKIP_REASONS["damaged_markup"], None)
            yield _without(pa.record_batch(notes), reasons, on_skip)
            rows, size = [], 0


def _read_text(file: Path, names: SiteNames) -> str:
    try:
        with file.open("rb") as stream:
            content = stream.read(_MAX_NOTE_BYTES + 1)
        too_large = len(content) > _MAX_NOTE_BYTES
        text = "" if too_large else content.decode("utf-8-sig")
    except OSError as error:
        raise MscError(f"Cannot read {file}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        raise MscError(f"{file} is not UTF-8 (byte {error.start:,}). Save it again with the encoding UTF-8.") from None
    if is_table_of_notes(file, content[:_HEADER_BYTES], names):
        raise MscError(f"{file} is a table of notes, not one note. Rename it to end in .csv or .tsv.")
    if too_large or len(text) > MAX_NOTE_CHARACTERS:
        raise MscError(f"{file} is {TOO_LONG}, the limit for one note. Split it.")
    if "\0" in text and not text.startswith("{\\rtf"):  # WordPad ends its RTF with one
        raise MscError(f"{file} holds NUL bytes, as UTF-16 and binary files do. Save it again as UTF-8 text.")
    return text


def _without(notes: pa.RecordBatch, reasons: pa.Array, on_skip: OnSkip) -> pa.RecordBatch:
    """Leaves out the notes that have a reason."""
    if reasons.null_count == len(notes):
        return notes
    for note_id, reason in zip(notes["note_id"].filter(reasons.is_valid()), reasons.drop_null(), strict=True):
        on_skip(note_id.as_py(), reason.as_py())
    return notes.filter(reasons.is_null())
