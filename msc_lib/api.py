"""What `import msc_lib` offers. docs/python.md is its manual."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, repeat, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from msc_lib.annotator import Annotations, Annotator, builtin_models
from msc_lib.coloring.corrections import TermCorrection
from msc_lib.document import (
    Code,
    Note,
    Passage,
    Section,
    Segment,
    Table,
    notes_of,
    passage_table,
    section_table,
    segment_table,
)
from msc_lib.errors import MscError
from msc_lib.models.files import KINDS, Kind, Model
from msc_lib.store.model_folder import read_model
from msc_lib.store.object_store import FolderStore
from msc_lib.text.batch import MAX_NOTE_CHARACTERS, TOO_LONG

if TYPE_CHECKING:
    import pandas as pd  # it takes a third of a second, which one note does not need

    from msc_lib.connections import Connections

__all__ = ["Code", "MscError", "Note", "Passage", "Pipeline", "Section", "Segment", "load"]

Texts = str | Iterable[str | None] | None
_BATCH_NOTES = 1024
_BATCH_CHARACTERS = 1_000_000
# By the type of a span's field. Stated, so that a frame has the same types whether or not it has rows or gaps.
_DTYPES: dict[object, str] = {
    str: "string",
    str | None: "string",
    int: "int64",
    int | None: "Int64",
    float: "float64",
    bool: "bool",
}


def load(models: str | os.PathLike[str] = "builtin") -> "Pipeline":
    """Opens "builtin", a folder from `msc train`, a registered version, or "current", the promoted models."""
    if models == "builtin":
        return Pipeline({})
    folder = Path(models).expanduser()
    is_version = isinstance(models, str) and models.startswith(tuple(f"{kind}-" for kind in KINDS))
    if models == "current" or (is_version and not folder.exists()):
        return _discovered_pipeline(str(models))
    if not folder.exists():
        raise MscError(
            f"There is no folder {folder}. Give a folder from `msc train`, a version in msc.model_versions, "
            "'current' or 'builtin'."
        )
    if not (kinds := [kind for kind in KINDS if (folder / kind).is_dir()]):
        raise MscError(f"{folder} holds no model. Give the folder that you gave `msc train` as --out.")
    return Pipeline({kind: read_model(FolderStore(folder), kind) for kind in kinds})


def site_pipeline(connections: "Connections", version: str = "current") -> "Pipeline":
    """The site's current models, or a version in place of one of them, with the site's term corrections."""
    from msc_lib.postgres.database import results_database
    from msc_lib.results.term_corrections import current_corrections
    from msc_lib.store.registry import load_models

    models = load_models(connections, version)
    with results_database(connections).transaction() as transaction:
        return Pipeline(models, current_corrections(transaction))


def _discovered_pipeline(version: str) -> "Pipeline":
    from msc_lib.discovery import find_connections

    environment = os.environ.copy()
    try:
        return site_pipeline(find_connections(), version)
    finally:
        os.environ.update(environment)  # the embedded stack unsets PGHOST and the like, which the caller may need


class Pipeline:
    """A colorer and a section labeler. `load` makes one.

    A missing text (None, NaN, pd.NA) is an empty note. HTML and RTF are turned into plain text, to which the offsets
    then refer. `category` is the kind of note, such as "Radiology", which helps to label sections and chooses among
    the site's corrections: one for all the texts, or one for each.
    """

    def __init__(self, models: Mapping[Kind, Model], corrections: Sequence[TermCorrection] = ()) -> None:
        """A kind that `models` lacks is the built-in one."""
        self.annotator = Annotator.from_models({**builtin_models(), **models}, corrections)

    def __call__(self, text: str | None, category: str | None = None) -> Note:
        if not (isinstance(text, str) or _is_missing(text)):
            raise TypeError(f"The text has the type {type(text).__name__}. Give a string, or give many to `pipe`.")
        [note] = _notes_of(self._annotate_batch([_input(text, category, 0)]))
        return note

    def pipe(self, texts: Texts, category: Texts = None) -> Iterator[Note]:
        """A note for each text, in order. The texts are read a batch at a time, as the notes are asked for."""
        return chain.from_iterable(map(_notes_of, self._annotate(texts, category)))

    def segments(self, texts: Texts, category: Texts = None) -> "pd.DataFrame":
        """A row for each segment, under its text's label in a Series, or else its position."""
        return self._frame(texts, category, Segment, segment_table)

    def passages(self, texts: Texts, category: Texts = None) -> "pd.DataFrame":
        """A row for each passage, under its text's label in a Series, or else its position."""
        return self._frame(texts, category, Passage, passage_table)

    def sections(self, texts: Texts, category: Texts = None) -> "pd.DataFrame":
        """A row for each section, under its text's label in a Series, or else its position."""
        return self._frame(texts, category, Section, section_table)

    def _annotate(self, texts: Texts, category: Texts) -> Iterator[Annotations]:
        import pandas as pd

        if isinstance(texts, pd.DataFrame | Mapping):  # iterating over either would give its keys
            raise TypeError(f"The texts are a {type(texts).__name__}. Give one column or list, such as df['text'].")
        return map(self._annotate_batch, _batches(_inputs(texts, category)))

    def _annotate_batch(self, batch: Sequence["_Input"]) -> Annotations:
        return self.annotator.annotate([note.text for note in batch], [note.category for note in batch])

    def _frame(
        self,
        texts: Texts,
        category: Texts,
        span: type[Segment | Passage | Section],
        table_of: Callable[[Annotations], Table],
    ) -> "pd.DataFrame":
        import pandas as pd

        def frame(table: Table, first: int) -> pd.DataFrame:
            columns = zip(span.__annotations__.items(), table.columns(span._fields), strict=True)
            typed = {name: pd.Series(column, dtype=_DTYPES[kind]) for (name, kind), column in columns}
            return pd.DataFrame(typed).set_axis(table.note.astype(np.int64) + first)

        parts, done = [frame(Table([]), 0)], 0
        for batch in self._annotate(texts, category):
            parts.append(frame(table_of(batch), done))
            done += len(batch.batch)
        whole = pd.concat(parts)
        return whole.set_axis(texts.index.take(whole.index.to_numpy())) if isinstance(texts, pd.Series) else whole


def _notes_of(batch: Annotations) -> list[Note]:
    return [note if note.text else Note("") for note in notes_of(batch)]


class _Input(NamedTuple):
    text: str
    category: str


def _inputs(texts: Texts, category: Texts) -> Iterator[_Input]:
    import pandas as pd

    if isinstance(texts, pd.Series) and isinstance(category, pd.Series) and not category.index.equals(texts.index):
        category = category.reindex(texts.index)
    each_text: Any = texts if pd.api.types.is_list_like(texts) else [texts]
    ended = object()
    pairs = (
        zip_longest(each_text, cast(Iterable[object], category), fillvalue=ended)
        if pd.api.types.is_list_like(category)
        else zip(each_text, repeat(category))
    )
    for position, (text, its_category) in enumerate(pairs):
        if text is ended or its_category is ended:
            raise ValueError(f"There are {'more' if text is ended else 'fewer'} categories than texts. Give one each.")
        yield _input(text, its_category, position)


def _input(text: object, category: object, position: int) -> _Input:
    note = _Input(_string(text, "text", position), _string(category, "category", position))
    if len(note.text) > MAX_NOTE_CHARACTERS:
        raise MscError(f"The text at position {position:,} is {TOO_LONG}, the limit for one note. Split it.")
    if "<" in note.text or "{" in note.text:  # no other text can be HTML or RTF
        from msc_lib.sources.markup import plain_text

        return note._replace(text=plain_text(note.text))
    return note


def _string(value: object, what: str, position: int) -> str:
    if isinstance(value, str):
        return value
    if _is_missing(value):
        return ""
    raise TypeError(f"The {what} at position {position:,} has the type {type(value).__name__}. Give a string.")


def _is_missing(value: Any) -> bool:
    if value is None:
        return True
    import pandas as pd

    return pd.api.types.is_scalar(value) and bool(pd.isna(value))


def _batches(notes: Iterator[_Input]) -> Iterator[list[_Input]]:
    """They start at one note and grow, so that the first results come at once, even from a slow source."""
    batch: list[_Input] = []
    characters, most = 0, 1
    try:
        for note in notes:
            batch.append(note)
            characters += len(note.text)
            if len(batch) >= most or characters >= _BATCH_CHARACTERS:
                yield batch
                batch, characters, most = [], 0, min(4 * most, _BATCH_NOTES)
    except Exception:
        if batch:
            yield batch  # the notes before a bad one are delivered first
        raise
    if batch:
        yield batch
