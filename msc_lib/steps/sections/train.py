"""Trains the topic classifier on the labeled sections."""

import pyarrow as pa

from msc_lib.errors import MscError
from msc_lib.sections.classifier.contexts import Examples
from msc_lib.sections.params import SectionParams
from msc_lib.sections.presets import preset_named
from msc_lib.sections.serving import stored_model
from msc_lib.steps.sections.files import LABELED_FILE, TEST, read_table
from msc_lib.store.workspace import Counts, Workspace


def train(work: Workspace, params: SectionParams) -> Counts:
    table, labeled = read_table(work), work.read_table(LABELED_FILE)
    # Nothing is tuned or stopped early, so the validation split is trained on too.
    rows = (labeled["split"].to_numpy() != TEST) | params.refit
    if not rows.any():
        raise MscError("Every labeled section lies in the test split. Give it the notes of more patients.")
    classifier, metrics = preset_named(params.preset).train(table, _examples(labeled), rows, params)
    work.write_metrics("train", metrics)
    work.write_model(stored_model(params.preset, table, classifier))
    return {"sections": int(rows.sum()), "topics": len(table.topics), "table_headers": len(table.entries)}


def _examples(sections: pa.Table) -> Examples:
    return Examples(
        headers=sections["header"].to_pylist(),
        contents=sections["content"].to_pylist(),
        categories=sections["category"].to_pylist(),
        before=sections["before"].to_numpy(),
        after=sections["after"].to_numpy(),
        topics=sections["topic"].to_pylist(),
    )
