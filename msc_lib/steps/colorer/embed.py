"""The paper's word vectors: from the user's word2vec file, or else trained on the notes; then the word lists."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import BinaryIO

import numpy as np

from msc_lib.coloring.paper.vectors import WordVectors
from msc_lib.coloring.params import ColorerParams
from msc_lib.errors import MscError
from msc_lib.steps.colorer.sample import SPLITS_OF, fits, read_bags, vectors_file
from msc_lib.store.workspace import Counts, Workspace


def embed(work: Workspace, params: ColorerParams) -> Counts:
    if not params.design.has_word_vectors:
        return {"vectors": "none: the default colorer starts from ICD's titles"}
    # gensim and torch take seconds to import, which the default preset need not wait for.
    from msc_lib.coloring.paper.word2vec import read_vectors, train_vectors
    from msc_lib.coloring.paper.word_lists import with_word_lists

    counts: Counts = {}
    for fit in fits(params):
        bags = read_bags(work, params, SPLITS_OF[fit])
        vocabulary = bags.words.strings[: params.vocabulary_size]
        if params.word_vectors:
            with _open(work, params.word_vectors) as file:
                values, found = read_vectors(file, params.word_vectors, vocabulary, params.seed)
            counts[f"{fit}_words_in_file"] = found
        else:
            values = train_vectors(bags, len(vocabulary), params.embedding_tokens, params.seed)
        vectors = WordVectors(bags.words.take(np.arange(len(vocabulary))), values)
        if params.word_lists:
            vectors = with_word_lists(vectors, params.seed)
            counts[f"{fit}_words_from_lists"] = len(vectors.words) - len(vocabulary)
        work.put(vectors_file(fit), vectors.to_bytes())
        counts[f"{fit}_vocabulary"] = len(vocabulary)
    return counts


def _open(work: Workspace, name: str) -> AbstractContextManager[BinaryIO]:
    if Path(name).is_file():
        return Path(name).open("rb")
    if not Path(name).is_absolute() and work.store.exists(name):
        return work.store.open(name)
    raise MscError(
        f"word_vectors is {name!r}, which is neither a file where this step runs nor a key in the object store. "
        "Correct it, or leave it empty to train the vectors on the notes."
    )
