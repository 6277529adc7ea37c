"""Tokenizes as many notes as the budget allows, reads them with the built-in vocabulary, and describes them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from msc_lib.coloring.builtin.matcher import Matcher
from msc_lib.coloring.evidence.negated_words import find_negated
from msc_lib.coloring.mentions import Mentions
from msc_lib.coloring.params import ColorerParams
from msc_lib.errors import MscError
from msc_lib.models.metric import Metric
from msc_lib.parsed import ParsedNotes
from msc_lib.sources.source import in_batches
from msc_lib.steps.colorer.budget import Budget
from msc_lib.steps.colorer.sample import (
    KNOWN_FOLDER,
    NOTES_FILE,
    TOKENS,
    TOKENS_FOLDER,
    WORDS_FILE,
    mentions_table,
    read_admissions,
    split_parts,
)
from msc_lib.steps.extracted import ADMISSIONS_FILE
from msc_lib.store.workspace import Counts, Workspace
from msc_lib.text.batch import TextBatch
from msc_lib.text.patients import SPLITS, Split
from msc_lib.text.ragged import bounds_of
from msc_lib.text.stop_words import is_content
from msc_lib.text.tokens import tokenize

_SHARE_OF_BUDGET: dict[Split, float] = {"train": 1, "validation": 1 / 6, "test": 1 / 3}
_FEWEST_ADMISSIONS: dict[Split, int] = {"train": 5, "validation": 2}


def preprocess(work: Workspace, params: ColorerParams) -> Counts:
    admissions = work.read_table(ADMISSIONS_FILE, ["admission", "split", "chapters"]).sort_by("admission")
    _check_enough(admissions)
    work.remove(TOKENS_FOLDER)
    work.remove(KNOWN_FOLDER)
    numbers: dict[str, int] = {}
    kept: list[pa.Table] = []
    counts: Counts = {}
    for split in SPLITS if params.refit else SPLITS[:2]:
        available = admissions["chapters"].to_numpy()[admissions["split"].to_numpy() == 0] if split == "train" else None
        budget = Budget(int(params.schedule.training_tokens * _SHARE_OF_BUDGET[split]), available)
        for part, known in _tokenized(work, params, split, admissions, budget, numbers):
            work.write_table(f"{TOKENS_FOLDER}/{split}/{len(kept):06}.parquet", part)
            work.write_table(f"{KNOWN_FOLDER}/{split}/{len(kept):06}.parquet", mentions_table(known))
            lengths = part["word"].combine_chunks().value_lengths()
            of_split = np.full(len(part), SPLITS.index(split), np.int8)
            kept.append(pa.table({"admission": part["admission"], "split": of_split, "tokens": lengths}))
        if not budget.spent and split != "test":
            raise MscError(
                f"The notes of the {split} split hold no word to learn from. Check the source's text column."
            )
        counts[f"{split}_tokens"] = budget.spent
    notes = pa.concat_tables(kept)
    work.write_table(NOTES_FILE, notes)
    work.write_table(WORDS_FILE, pa.table({"word": list(numbers)}))
    work.write_metrics("preprocess", _describe(work, notes))
    return counts | {"notes": len(notes), "distinct_words": len(numbers)}


def _check_enough(admissions: pa.Table) -> None:
    with_chapter = admissions["split"].to_numpy()[admissions["chapters"].to_numpy() != 0]
    for split, fewest in _FEWEST_ADMISSIONS.items():
        if (found := np.count_nonzero(with_chapter == SPLITS.index(split))) < fewest:
            raise MscError(
                f"Too few labelled notes: the {split} split has {found} admissions with notes and a diagnosis in "
                f"one of the 17 chapters, and needs at least {fewest}. Use more patients or more note categories."
            )


def _tokenized(
    work: Workspace, params: ColorerParams, split: Split, admissions: pa.Table, budget: Budget, numbers: dict[str, int]
) -> Iterator[tuple[pa.Table, Mentions]]:
    """The notes that `budget` takes, and the known mentions in them. Their words are added to `numbers`."""
    vocabulary = Matcher() if params.design.uses_vocabulary else None

    def billing(notes: pa.Table) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
        ids = notes["admission"].to_numpy()
        return ids, admissions["chapters"].to_numpy()[np.searchsorted(admissions["admission"].to_numpy(), ids)]

    for part in split_parts(work, split):
        for batch in in_batches(part.filter(budget.candidates(*billing(part)))):
            notes = batch.filter(budget.candidates(*billing(batch)))
            texts, (ids, chapters), earlier = TextBatch(notes["text"].to_pylist()), billing(notes), budget.spent
            parsed = ParsedNotes(texts, tokenize(texts), None)
            tokens, note = parsed.tokens, parsed.note
            wanted = (is_content(tokens.words) | (not params.design.drops_stop_words))[tokens.word]
            lengths = np.bincount(note[wanted], minlength=len(notes))
            offers = zip(ids.tolist(), chapters.tolist(), lengths.tolist(), strict=True)
            taken = np.array([offer[2] > 0 and budget.take(*offer) for offer in offers], np.bool_)
            if taken.any():
                wanted &= taken[note]
                number = np.array([numbers.setdefault(word, len(numbers)) for word in tokens.words.strings], np.int32)
                offsets = bounds_of(lengths[taken]).astype(np.int32)
                known = vocabulary.find(parsed) if vocabulary else Mentions.none()
                negated = find_negated(parsed, known) if vocabulary else np.zeros(len(note), np.bool_)
                columns = number[tokens.word], parsed.boundary, negated
                lists = (pa.ListArray.from_arrays(offsets, each[wanted]) for each in columns)
                place = (earlier + np.append(0, np.cumsum(wanted))).astype(np.int32)
                known = replace(known, first=place[known.first], after=place[known.after]).take(wanted[known.first])
                yield pa.table([ids[taken], *lists], schema=TOKENS), known
        if budget.exhausted:
            return


def _describe(work: Workspace, notes: pa.Table) -> list[Metric]:
    """Histograms of the training notes, as in the paper's Figure 3 A and B. Lengths go by powers of two."""
    training = notes.filter(notes["split"].to_numpy() == 0)
    distinct, of_note = np.unique(training["admission"].to_numpy(), return_inverse=True)
    values = {
        "codes_per_note": read_admissions(work, distinct)["codes"].combine_chunks().value_lengths().to_numpy()[of_note],
        "note_length": 2 ** np.floor(np.log2(training["tokens"].to_numpy())),
    }
    return [
        Metric(name, int(count), "train", step=float(edge))
        for name in values
        for edge, count in zip(*np.unique(values[name], return_counts=True), strict=True)
    ]
