"""Scores a section model on the run's test split.

The reference topics come from the header table, which a model also holds. So a model is scored with each header held
out from its table and from its classifier's training; `table_agreement` alone is of the model as it serves.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.metrics import accuracy_score, precision_recall_fscore_support

from msc_lib.errors import MscError
from msc_lib.models.files import Model
from msc_lib.models.gate import BASELINE
from msc_lib.models.metric import Metric
from msc_lib.sections.classifier.contexts import Contexts
from msc_lib.sections.finder.lexicon import Lexicon
from msc_lib.sections.finder.outline import find_outline
from msc_lib.sections.labeler import Labeler
from msc_lib.sections.params import SectionParams
from msc_lib.sections.result import ABSENT
from msc_lib.sections.serving import open_held_out_labeler, open_labeler, stored_table
from msc_lib.sections.table import HeaderTable
from msc_lib.steps.sections.files import LABELED_FILE, TEST, read_table, sample_notes
from msc_lib.store.workspace import Workspace
from msc_lib.text.batch import TextBatch

TEST_CHARACTERS = 20_000_000
NOT_FOUND = "not_found"


def measure(work: Workspace, params: SectionParams, model: Model) -> list[Metric]:
    table = read_table(work)
    lexicon, labelers = Lexicon(table), {"held_out": open_held_out_labeler(model), "served": open_labeler(model)}
    parts = [_compared(notes, lexicon, labelers) for notes in sample_notes(work, TEST_CHARACTERS, TEST)]
    if not any(map(len, parts)):
        raise MscError(
            "No note of the test split has a header whose topic is known, so the section model cannot be scored. "
            "Give it the notes of more patients."
        )
    sections = pd.concat(parts, ignore_index=True)
    truth, baseline = sections["truth"], sections["category"].map(_commonest_topics(work)).fillna("other")
    return [
        *_overall_figures(truth, sections["held_out"]),
        *_overall_figures(truth, baseline, BASELINE),
        *_topic_figures(truth, sections["held_out"]),
        Metric("table_agreement", float((truth == sections["served"]).mean())),
        Metric("corrections_honored", _corrections_honored(table, stored_table(model))),
    ]


def _compared(notes: pa.Table, lexicon: Lexicon, labelers: Mapping[str, Labeler]) -> pd.DataFrame:
    """The top-level sections whose topic our table settles, by header offset, with each labeler's topic for them."""
    batch, categories = TextBatch(notes["text"].to_pylist()), notes["category"].to_pylist()
    outline, is_reference = find_outline(batch, lexicon), lexicon.certain & ~lexicon.columns.entries["corrected"]
    rows = np.flatnonzero((outline.sections["parent"] == ABSENT) & is_reference[outline.sections["entry"]])
    found, contexts = outline.sections[rows], Contexts.of(outline, categories, rows)
    given = {
        name: _topics_by_offset(labeler, batch, categories).reindex(found["header_start"], fill_value=NOT_FOUND)
        for name, labeler in labelers.items()
    }
    return pd.DataFrame(given).assign(category=contexts.categories, truth=np.take(lexicon.topics, found["topic"]))


def _topics_by_offset(labeler: Labeler, batch: TextBatch, categories: list[str]) -> pd.Series:
    sections = labeler.label(batch, categories)
    headed = sections.header != ABSENT
    offsets = (batch.bounds[sections.note] + sections.header_start)[headed]
    return pd.Series(np.take(sections.topics, sections.topic[headed]), offsets)


def _commonest_topics(work: Workspace) -> dict[str, str]:
    """The baseline: for each note category, its most frequent topic outside the test split."""
    sections = work.read_table(LABELED_FILE, ["split", "category", "topic"]).to_pandas()
    by_category = sections[sections["split"] != TEST].groupby("category")["topic"]
    return {category: topics.value_counts().idxmax() for category, topics in by_category}


def _corrections_honored(today: HeaderTable, held: HeaderTable) -> float:
    """A correction that the model still holds after the site took it back counts against it, as a missing one does."""
    headers = today.corrections.keys() | held.corrections.keys()
    return len(today.corrections.items() & held.corrections.items()) / len(headers) if headers else 1.0


def _overall_figures(truth: pd.Series, predicted: pd.Series, variant: str | None = None) -> list[Metric]:
    """The macro average is over the topics of the reference."""
    f1 = precision_recall_fscore_support(truth, predicted, labels=sorted(set(truth)), zero_division=0)[2]
    return [
        Metric("accuracy", float(accuracy_score(truth, predicted)), variant=variant),
        Metric("macro_f1", float(f1.mean()), variant=variant),
    ]


def _topic_figures(truth: pd.Series, predicted: pd.Series) -> list[Metric]:
    topics = sorted(set(truth))
    columns = precision_recall_fscore_support(truth, predicted, labels=topics, zero_division=0)
    figures = [
        Metric(name, float(value), label=topic)
        for name, column in zip(("precision", "recall", "f1", "support"), columns, strict=True)
        for topic, value in zip(topics, column, strict=True)
    ]
    confusion = pd.DataFrame({"topic": truth, "given": predicted}).value_counts().sort_index().reset_index().to_numpy()
    return figures + [Metric("confusion", count, label=topic, predicted=given) for topic, given, count in confusion]
