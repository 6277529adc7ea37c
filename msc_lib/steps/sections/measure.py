"""Scores a section model on the run's test split.

The reference topics come from the header table, which a model also holds. So a model is scored with each header held
out from its table and from its classifier's training; `table_agreement` alone is of the model as it serves.
"""

from collections import Counter

import numpy as np
import pyarrow.compute as pc

from msc_lib.errors import MscError
from msc_lib.models.files import Model
from msc_lib.models.gate import BASELINE
from msc_lib.models.metric import Metric
from msc_lib.sections.contexts import Contexts
from msc_lib.sections.figures import overall_figures, topic_figures
from msc_lib.sections.finder import find_outline
from msc_lib.sections.labeler import Labeler
from msc_lib.sections.lexicon import Lexicon
from msc_lib.sections.params import SectionParams
from msc_lib.sections.result import ABSENT
from msc_lib.sections.serving import open_held_out_labeler, open_labeler, stored_table
from msc_lib.sections.table import HeaderTable
from msc_lib.steps.sections.files import LABELED_FILE, TEST, read_table, sample_notes
from msc_lib.storage.workspace import Workspace
from msc_lib.text.batch import TextBatch

TEST_CHARACTERS = 20_000_000
NOT_FOUND = "not_found"


def measure(work: Workspace, params: SectionParams, model: Model) -> list[Metric]:
    table = read_table(work)
    lexicon, serving, held_out = Lexicon(table), open_labeler(model), open_held_out_labeler(model)
    is_reference = lexicon.certain & ~lexicon.columns.corrected
    commonest = _commonest_topics(work)
    truth: list[str] = []
    predicted: list[str] = []
    served: list[str] = []
    baseline: list[str] = []
    for notes in sample_notes(work, TEST_CHARACTERS, TEST):
        batch, categories = TextBatch(notes["text"].to_pylist()), notes["category"].to_pylist()
        outline = find_outline(batch, lexicon)
        rows = np.flatnonzero((outline.sections["parent"] == ABSENT) & is_reference[outline.sections["entry"]])
        found = outline.sections[rows]
        truth += [lexicon.topics[topic] for topic in found["topic"]]
        baseline += [commonest.get(category, "other") for category in Contexts.of(outline, categories, rows).categories]
        for labeler, topics in ((held_out, predicted), (serving, served)):
            topic_at = _topics_by_offset(labeler, batch, categories)
            topics += [topic_at.get(offset, NOT_FOUND) for offset in found["header_start"].tolist()]
    if not truth:
        raise MscError(
            "No note of the test split has a header whose topic is known, so the section model cannot be scored. "
            "Give it the notes of more patients."
        )
    return [
        *overall_figures(truth, predicted),
        *overall_figures(truth, baseline, BASELINE),
        *topic_figures(truth, predicted),
        Metric("table_agreement", float(np.mean(np.array(truth) == np.array(served)))),
        Metric("corrections_honored", _corrections_honored(table, stored_table(model))),
    ]


def _topics_by_offset(labeler: Labeler, batch: TextBatch, categories: list[str]) -> dict[int, str]:
    sections = labeler.label(batch, categories)
    headed = sections.header != ABSENT
    offsets = (batch.bounds[sections.note] + sections.header_start)[headed]
    return dict(zip(offsets.tolist(), (sections.topics[topic] for topic in sections.topic[headed]), strict=True))


def _commonest_topics(work: Workspace) -> dict[str, str]:
    """The baseline: for each note category, its most frequent topic outside the test split."""
    sections = work.read_table(LABELED_FILE, ["split", "category", "topic"]).filter(pc.field("split") != TEST)
    counts = Counter(zip(sections["category"].to_pylist(), sections["topic"].to_pylist(), strict=True))
    return dict(pair for pair, _ in reversed(counts.most_common()))


def _corrections_honored(today: HeaderTable, held: HeaderTable) -> float:
    """A correction that the model still holds after the site took it back counts against it, as a missing one does."""
    headers = today.corrections.keys() | held.corrections.keys()
    return len(today.corrections.items() & held.corrections.items()) / len(headers) if headers else 1.0
