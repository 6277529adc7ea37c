"""Trains the topic classifier on the labeled sections."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from msc_lib.errors import MscError
from msc_lib.sections.examples import Examples
from msc_lib.sections.linear_training import train_linear
from msc_lib.sections.paper.comparison import compare_six_models
from msc_lib.sections.paper.dataset import Dataset
from msc_lib.sections.paper.training import train_paper
from msc_lib.sections.params import SectionParams
from msc_lib.steps.sections.files import LABELED_FILE, TEST, read_table
from msc_lib.store.workspace import Counts, Workspace

# More sections of a common topic teach the default model little, and drown the rare topics.
MOST_PER_TOPIC_AND_CATEGORY = 500


def train(work: Workspace, params: SectionParams) -> Counts:
    table, labeled = read_table(work), work.read_table(LABELED_FILE)
    # Nothing is tuned or stopped early, so the validation split is trained on too.
    rows = (labeled["split"].to_numpy() != TEST) | params.refit
    if not rows.any():
        raise MscError("Every labeled section lies in the test split. Give it the notes of more patients.")
    sections = labeled.filter(rows)
    if params.preset == "paper":
        data = Dataset(_examples(labeled), table.topics, params)
        work.write_metrics("train", compare_six_models(data))
        model = train_paper(table, data, rows)
    else:
        sections = _first_of_each_kind(sections)
        model = train_linear(table, _examples(sections), params.seed)
    work.write_model(model)
    return {"sections": len(sections), "topics": len(table.topics), "table_headers": len(table.entries)}


def _first_of_each_kind(sections: pa.Table) -> pa.Table:
    numbered = sections.select(["topic", "category"]).append_column("row", pa.array(np.arange(len(sections))))
    rows = numbered.group_by(["topic", "category"], use_threads=False).aggregate([("row", "list")])["row_list"]
    return sections.take(np.sort(pc.list_flatten(pc.list_slice(rows, 0, MOST_PER_TOPIC_AND_CATEGORY)).to_numpy()))


def _examples(sections: pa.Table) -> Examples:
    return Examples(
        headers=sections["header"].to_pylist(),
        contents=sections["content"].to_pylist(),
        categories=sections["category"].to_pylist(),
        before=sections["before"].to_numpy(),
        after=sections["after"].to_numpy(),
        topics=sections["topic"].to_pylist(),
    )
