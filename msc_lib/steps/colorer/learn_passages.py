"""Learns which of the site's own words point to a chapter's passages, and adds that to the trained colorer."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.billing.serving import Found
from msc_lib.coloring.params import ColorerParams
from msc_lib.coloring.serving import builtin_colorer, open_colorer
from msc_lib.models.files import Model
from msc_lib.passages.finder import PassageFinder
from msc_lib.passages.learning import learn_site_words
from msc_lib.sections.serving import builtin_labeler, open_labeler
from msc_lib.steps.colorer.sample import sampled_notes
from msc_lib.store.workspace import Counts, Workspace
from msc_lib.text.batch import TextBatch

_MOST_CHARACTERS = 100_000_000


def learn_passages(work: Workspace, params: ColorerParams) -> Counts:
    if not params.design.uses_vocabulary:
        return {"words": "none: beside the paper's network, passages are the built-in ones"}
    model = work.read_model()
    # The built-in finder gives the labels, so a second attempt does not learn from the words of the first.
    words = learn_site_words(PassageFinder(builtin_colorer()), _read_sample(work, model))
    work.write_model(Model(model.config, model.tensors | words.tensors))
    return {"words": len(words)}


def _read_sample(work: Workspace, model: Model) -> Iterator[tuple[Found, NDArray[np.int64]]]:
    colorer, labeler, characters = open_colorer(model), open_labeler(builtin_labeler()), 0
    for notes in sampled_notes(work):
        batch = TextBatch(notes["text"].to_pylist())
        yield colorer.find(batch, labeler.label(batch, notes["category"].to_pylist())), notes["patient"].to_numpy()
        if (characters := characters + batch.bounds[-1]) >= _MOST_CHARACTERS:
            return
