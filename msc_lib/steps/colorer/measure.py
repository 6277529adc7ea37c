"""Scores a colorer on the run's test split, from the text, as annotation would use it."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from msc_lib.coloring.bags import chapter_matrix
from msc_lib.coloring.evaluation.chapters import ScoredNotes, chapter_metrics, common_chapters
from msc_lib.coloring.evaluation.codes import CodeTally
from msc_lib.coloring.evaluation.words import EvidenceTally, Span, TagTally
from msc_lib.coloring.params import ColorerParams
from msc_lib.coloring.serving import Colorer, open_colorer
from msc_lib.errors import MscError
from msc_lib.models.files import Model
from msc_lib.models.metric import Metric
from msc_lib.sources.source import in_batches, text_bytes
from msc_lib.steps.colorer.sample import read_admissions, split_parts
from msc_lib.steps.extracted import ADMISSIONS_FILE, EVIDENCE_FILE
from msc_lib.store.workspace import Workspace
from msc_lib.text.batch import TextBatch
from msc_lib.text.tokens import tokenize


def measure(work: Workspace, params: ColorerParams, model: Model) -> list[Metric]:
    colorer, tags, codes = open_colorer(model), TagTally(), CodeTally()
    probabilities, predicted, labels = [], [], []
    for notes in _test_notes(work, params.test_megabytes * 1e6):
        batch = TextBatch(notes["text"].to_pylist())
        coloring = colorer.color(batch)
        tags.add(tokenize(batch), coloring.segments)
        codes.add(coloring.codes, notes["admission"].to_numpy())
        probabilities.append(coloring.probabilities)
        predicted.append(coloring.predicted)
        labels.append(notes.select(["admission", "category"]))
    if not labels:
        raise MscError("The test split has no labelled note to evaluate on. Use more patients or more note categories.")

    labeled = pa.concat_tables(labels)
    distinct, admission = np.unique(labeled["admission"].to_numpy(), return_inverse=True)
    admissions = read_admissions(work, distinct)
    code_metrics = codes.metrics(dict(zip(distinct.tolist(), admissions["codes"].to_pylist(), strict=True)))
    billed = chapter_matrix(admissions["chapters"].to_numpy())[admission]
    categories = labeled["category"].combine_chunks().dictionary_encode()
    scored = ScoredNotes(
        np.concatenate(probabilities),
        np.concatenate(predicted),
        billed,
        admission,
        categories.indices.to_numpy(),
        categories.dictionary.to_pylist(),
    )
    training = work.read_table(ADMISSIONS_FILE, ["split", "notes", "chapters"]).filter(pc.field("split") == 0)
    baseline = common_chapters(training["chapters"].to_numpy(), training["notes"].to_numpy())
    return chapter_metrics(scored, baseline) + code_metrics + tags.metrics() + _evidence_metrics(work, colorer)


def _test_notes(work: Workspace, room: float) -> Iterator[pa.Table]:
    for part in split_parts(work, "test"):
        sizes = text_bytes(part)
        yield from in_batches(part.filter(np.cumsum(sizes) - sizes < room))
        if (room := room - sizes.sum()) <= 0:
            return


def _evidence_metrics(work: Workspace, colorer: Colorer) -> list[Metric]:
    """On every test note that has evidence, in the sample or not: there are few."""
    spans: dict[str, list[Span]] = defaultdict(list)
    for row in work.read_table(EVIDENCE_FILE).to_pylist() if work.exists(EVIDENCE_FILE) else ():
        spans[row["note_id"]].append(Span(row["start"], row["end"], row["chapter"]))
    tally, marked = EvidenceTally(), pa.array(list(spans), pa.string())
    for part in split_parts(work, "test") if spans else ():
        for notes in in_batches(part.filter(pc.is_in(part["note_id"], marked))):
            batch = TextBatch(notes["text"].to_pylist())
            of_notes = [spans[note_id] for note_id in notes["note_id"].to_pylist()]
            tally.add(tokenize(batch), colorer.color(batch).segments, of_notes)
    return tally.metrics()
