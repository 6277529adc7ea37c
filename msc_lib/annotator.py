"""One pass of whichever models there are over a batch of notes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.corrections import TermCorrection
from msc_lib.coloring.result import Coloring
from msc_lib.coloring.serving import Colorer, builtin_colorer, open_colorer
from msc_lib.first_use import compile_stages
from msc_lib.models.files import Kind, Model
from msc_lib.passages.finder import PassageFinder
from msc_lib.passages.result import Passages
from msc_lib.sections.result import ABSENT, SectionLabeler, Sections
from msc_lib.sections.serving import builtin_labeler, open_labeler
from msc_lib.text.batch import MAX_NOTE_CHARACTERS, TOO_LONG, TextBatch

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass(frozen=True)
class Annotations:
    batch: TextBatch
    coloring: Coloring | None
    sections: Sections | None
    passages: Passages | None = None

    def segment_topics(self) -> NDArray[np.int16]:
        """For each segment, the topic of the innermost section in which it starts; ABSENT with no section model."""
        segments = self.coloring.segments if self.coloring else None
        if segments is None or self.sections is None:
            return np.full(len(segments.note) if segments else 0, ABSENT, np.int16)
        return self.sections.topic_at(self.batch, segments.note, segments.start)


@dataclass(frozen=True)
class Annotator:
    colorer: Colorer | None
    labeler: SectionLabeler | None
    passage_finder: PassageFinder | None = None
    # The paper's network colors keywords with no code, so beside it the built-in colorer reads for the passages.
    passage_colorer: Colorer | None = None

    @classmethod
    def from_models(cls, models: Mapping[Kind, Model], corrections: Sequence[TermCorrection] = ()) -> "Annotator":
        compile_stages()
        labeler = open_labeler(models["sections"]) if "sections" in models else None
        if "colorer" not in models:
            return cls(None, labeler)
        colorer = open_colorer(models["colorer"], corrections)
        passage_colorer = None if colorer.uses_vocabulary else open_colorer(builtin_colorer(), corrections)
        return cls(colorer, labeler, PassageFinder(models["colorer"]), passage_colorer)

    def annotate(self, texts: Sequence[str], categories: Sequence[str]) -> Annotations:
        batch = TextBatch(texts)
        sections = self.labeler.label(batch, categories) if self.labeler else None
        if self.colorer is None:
            return Annotations(batch, None, sections)
        found = self.colorer.find(batch, sections, categories)
        coded = self.passage_colorer.find(batch, sections, categories) if self.passage_colorer else found
        passages = self.passage_finder.find(coded) if self.passage_finder else None
        return Annotations(batch, self.colorer.bill(found), sections, passages)


def builtin_models() -> dict[Kind, Model]:
    """The models that ship in the package."""
    return {"colorer": builtin_colorer(), "sections": builtin_labeler()}


def annotate_each(
    annotator: Annotator, notes: "pa.RecordBatch", on_failure: Callable[[str, str], None]
) -> Iterator[tuple["pa.RecordBatch", Annotations]]:
    """Yields the notes that went through, in order. `on_failure` gets the id of each that did not, and why."""
    import pyarrow.compute as pc  # `msc_lib.load()` need not wait for it

    too_long = pc.greater(pc.utf8_length(notes["text"]), MAX_NOTE_CHARACTERS)
    for note_id in notes["note_id"].filter(too_long).to_pylist():
        on_failure(note_id, TOO_LONG)
    waiting = [notes.filter(pc.invert(too_long)) if too_long.true_count else notes]
    while waiting:
        if not len(batch := waiting.pop()):
            continue
        try:
            annotations = annotator.annotate(batch["text"].to_pylist(), batch["category"].to_pylist())
        except Exception as error:
            if len(batch) > 1:
                waiting += [batch[len(batch) // 2 :], batch[: len(batch) // 2]]
            else:
                on_failure(batch["note_id"][0].as_py(), f"could not be processed ({type(error).__name__})")
        else:
            yield batch, annotations
