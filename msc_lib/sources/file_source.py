"""A source that reads CSV and Parquet files, with no database."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from msc_lib.errors import MscError
from msc_lib.sources.contract import as_diagnoses, as_notes, role_of
from msc_lib.sources.layouts import Column
from msc_lib.sources.site_names import SETTING
from msc_lib.sources.source import REPEAT_REMEDY
from msc_lib.sources.split_notes import join_lines
from msc_lib.sources.table_files import TableFile, find_files


class FileSource:
    """Some faults, such as a repeated id, show only at the end: read to there before keeping a result."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self.paths = list(paths)
        self.files = find_files(self.paths)

    def notes(self) -> Iterator[pa.RecordBatch]:
        ids: list[pa.Array] = []
        for files, parts in whole_rows(self._holding("notes"), self._rows):
            for batch in (batch for rows in parts for batch in as_notes(files[0].table, rows)):
                ids.append(batch["note_id"])
                yield batch
        if not ids:
            raise MscError(self.no_notes_message())
        refuse_repeats(pa.chunked_array(ids), _listed(self.paths))

    def no_notes_message(self) -> str:
        return (
            f"There are no notes in {_listed(self.paths)}. Name the file of notes too, or its folder. In a folder it "
            f"is called notes (your own layout, unless {SETTING} has notes=NAME), note (OMOP), NOTEEVENTS (empty in "
            "the public demo of MIMIC-III), or discharge and radiology (MIMIC-IV-Note, a download of its own)."
        )

    def diagnoses(self) -> Iterator[pa.RecordBatch]:
        for file in self._holding("diagnoses"):
            yield from (as_diagnoses(file.table, rows) for rows in self._rows(file))

    def first_rows(self, files: Sequence[TableFile], most: int) -> Iterator[pa.Table]:
        return _first((rows for file in files for rows in self._rows(file, most)), most)

    def _rows(self, file: TableFile, most: int | None = None) -> Iterator[pa.Table]:
        """Under the names of their roles. With `most`, the first rows only, with their times."""

        def wanted(column: Column) -> bool:
            is_read = column.role and (most or column.kind != "time")
            return bool(is_read) or column.name == "note_type"  # which shows a table under the wrong name

        concepts = self._concepts(file, most)
        for rows in _first(_by_role(file, wanted), most):
            if concepts:
                found = concepts.take(pc.index_in(rows["concept"], concepts["concept"]))
                columns = {name: rows[name] for name in rows.column_names}
                for role, name in file.table.from_concept.items():
                    columns[role] = pc.coalesce(found[name], role_of(file.table, rows, role))
                rows = pa.table(columns)
            yield rows

    def _concepts(self, file: TableFile, most: int | None) -> pa.Table | None:
        """Only those that the file refers to: OMOP's vocabulary has millions."""
        if "concept" not in file.match.roles or not (vocabulary := self._holding("concepts")):
            return None
        parts = _first(_by_role(file, lambda column: column.role == "concept"), most)
        ids = pa.array({each for rows in parts for each in rows["concept"].unique().to_pylist() if each}, pa.int32())
        if not len(ids):  # 0 stands for no concept
            return None
        found = [rows.filter(pc.is_in(rows["concept"], ids)) for each in vocabulary for rows in _by_role(each)]
        return pa.concat_tables(found).combine_chunks() if found else None

    def _holding(self, what: str) -> list[TableFile]:
        return [file for file in self.files if file.table.holds == what]


def whole_rows(
    files: Sequence[TableFile], read: Callable[[TableFile], Iterator[pa.Table]]
) -> Iterator[tuple[list[TableFile], Iterator[pa.Table]]]:
    """Each file with its rows. Files of split notes come last and as one, since a note may go on in the next."""
    split = [file for file in files if file.match.is_split]
    yield from (([file], read(file)) for file in files if file not in split)
    if split:
        if other := next((each for each in split if each.match.found.keys() != split[0].match.found.keys()), None):
            raise MscError(f"{split[0].path} and {other.path} have different columns. Export both in the same way.")
        yield split, join_lines((rows for file in split for rows in read(file)), _listed(each.path for each in split))


def refuse_repeats(ids: pa.ChunkedArray, place: object) -> None:
    counts = ids.value_counts()
    if repeated := counts.field("values").filter(pc.greater(counts.field("counts"), 1)):
        raise MscError(
            f"The note id {repeated[0]} occurs more than once in {place} ({len(repeated):,} ids do). {REPEAT_REMEDY}"
        )


def _by_role(file: TableFile, wanted: Callable[[Column], bool] = lambda column: True) -> Iterator[pa.Table]:
    return map(file.by_role, file.read(wanted))


def _first(parts: Iterator[pa.Table], most: int | None) -> Iterator[pa.Table]:
    for rows in parts:
        yield rows[:most]
        if most is not None and (most := most - len(rows)) <= 0:
            return


def _listed(paths: Iterable[Path]) -> str:
    names = list(map(str, paths))
    return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")
