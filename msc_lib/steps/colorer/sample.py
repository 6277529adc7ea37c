"""What the steps read from the work folder: the extracted notes, and the sample that `preprocess` tokenizes."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from msc_lib.coloring.bags import Bags
from msc_lib.coloring.mentions import Mentions
from msc_lib.coloring.params import ColorerParams
from msc_lib.coloring.result import NO_CODE
from msc_lib.sources.source import in_batches
from msc_lib.steps.extracted import ADMISSIONS_FILE, NOTES_FOLDER
from msc_lib.store.workspace import Workspace
from msc_lib.text.patients import SPLITS, Split
from msc_lib.text.ragged import bounds_of
from msc_lib.text.words import Words

TOKENS_FOLDER = "tokens"  # holds a folder for each split, with a row for each note
TOKENS = pa.schema(
    [
        ("admission", pa.int64()),
        ("word", pa.list_(pa.int32())),
        ("boundary", pa.list_(pa.uint8())),
        ("negated", pa.list_(pa.bool_())),
    ]
)
KNOWN_FOLDER = "known"  # likewise, with the vocabulary's mentions. Their offsets count the tokens of the split
NOTES_FILE = "sampled_notes.parquet"  # a row for each note, with their split and their number of tokens
WORDS_FILE = "words.parquet"
_NUMBERS = ("first", "after", "kind", "chapter", "score")  # the columns of `Mentions` that are stored as they are
Fit = Literal["train", "refit"]  # a refit is a second training, on every split
SPLITS_OF: dict[Fit, Sequence[Split]] = {"train": ["train"], "refit": SPLITS}


def fits(params: ColorerParams) -> list[Fit]:
    return ["train", "refit"] if params.refit else ["train"]


def weights_file(fit: Fit) -> str:
    return f"weights/{fit}.parquet"


def vectors_file(fit: Fit) -> str:
    return f"vectors/{fit}.safetensors"


def count_tokens(work: Workspace, split: Split) -> int:
    notes = work.read_table(NOTES_FILE)
    return int(notes["tokens"].to_numpy()[notes["split"].to_numpy() == SPLITS.index(split)].sum())


def read_bags(work: Workspace, params: ColorerParams, splits: Sequence[Split]) -> Bags:
    """Nothing in the result, the order of its words included, depends on the other splits."""
    notes = work.read_table(NOTES_FILE)
    chosen = np.concatenate([np.flatnonzero(notes["split"].to_numpy() == SPLITS.index(split)) for split in splits])
    admission, note_bounds = notes["admission"].to_numpy()[chosen], bounds_of(notes["tokens"].to_numpy()[chosen])
    words = Words.of(work.read_table(WORDS_FILE)["word"].to_pylist())

    word, boundary = np.empty(note_bounds[-1], np.int32), np.empty(note_bounds[-1], np.uint8)
    negated = np.empty(note_bounds[-1], np.bool_)
    counts, pieces, known = np.zeros(len(words), np.int64), [slice(0, 0)], []
    for split in splits:
        known += [_shifted(part, pieces[-1].stop) for part in work.read_parts(f"{KNOWN_FOLDER}/{split}")]
        for part in work.read_parts(f"{TOKENS_FOLDER}/{split}"):
            part_word, part_boundary, part_negated = (
                part[name].combine_chunks().flatten().to_numpy(zero_copy_only=False) for name in TOKENS.names[1:]
            )
            pieces.append(slice(pieces[-1].stop, pieces[-1].stop + len(part_word)))
            word[pieces[-1]], boundary[pieces[-1]], negated[pieces[-1]] = part_word, part_boundary, part_negated
            counts += np.bincount(part_word, minlength=len(words))
    by_count = np.lexsort((words.hashes, -counts))
    rank = np.argsort(by_count).astype(np.int32)
    for piece in pieces:
        word[piece] = rank[word[piece]]

    opens_bag = np.ones(len(admission) + 1, np.bool_)
    if params.design.pools_admissions:
        opens_bag[1:-1] = np.diff(admission) != 0
    first_note = np.flatnonzero(opens_bag)
    distinct, of_bag = np.unique(admission[first_note[:-1]], return_inverse=True)
    billed = read_admissions(work, distinct)
    codes = billed["codes"].to_pylist()
    return Bags(
        words.take(by_count[: np.count_nonzero(counts)]),
        word,
        boundary,
        negated,
        _mentions_of(pa.concat_tables(known)),
        note_bounds,
        first_note,
        billed["chapters"].to_numpy()[of_bag],
        [codes[each] for each in of_bag.tolist()],
    )


def mentions_table(mentions: Mentions) -> pa.Table:
    columns = {name: getattr(mentions, name) for name in _NUMBERS}
    code = pa.array(mentions.codes, pa.string()).take(pa.array(mentions.code, mask=mentions.code == NO_CODE))
    return pa.table(columns | {"code": code, "term": pa.array(mentions.terms, pa.string()).take(mentions.term)})


def _mentions_of(table: pa.Table) -> Mentions:
    code, term = (table[name].combine_chunks().dictionary_encode() for name in ("code", "term"))
    return Mentions(
        **{name: table[name].to_numpy() for name in _NUMBERS},
        code=code.indices.fill_null(NO_CODE).to_numpy(),
        codes=code.dictionary.to_pylist(),
        term=term.indices.to_numpy(),
        terms=term.dictionary.to_pylist(),
    )


def _shifted(mentions: pa.Table, tokens: int) -> pa.Table:
    for column, name in enumerate(_NUMBERS[:2]):
        mentions = mentions.set_column(column, name, pa.array(mentions[name].to_numpy() + np.int32(tokens)))
    return mentions


def read_admissions(work: Workspace, admissions: NDArray[np.int64]) -> pa.Table:
    """The row of each of these admissions."""
    table = work.read_table(ADMISSIONS_FILE).sort_by("admission")
    return table.take(np.searchsorted(table["admission"].to_numpy(), admissions))


def split_parts(work: Workspace, split: Split) -> Iterator[pa.Table]:
    """Streams the extracted notes of one split. Any beginning of the stream is a random sample of patients."""
    return (part.filter(pc.equal(part["split"], SPLITS.index(split))) for part in work.read_parts(NOTES_FOLDER))


def sampled_notes(work: Workspace) -> Iterator[pa.Table]:
    """Of the admissions that `preprocess` took. Its validation patients count, and with a refit its test patients."""
    sampled = work.read_table(NOTES_FILE)
    for number, split in enumerate(SPLITS):
        wanted = pc.unique(sampled.filter(pc.field("split") == number)["admission"])
        missing = len(wanted)
        for part in split_parts(work, split) if missing else ():
            notes = part.filter(pc.is_in(part["admission"], wanted))
            yield from in_batches(notes)
            if not (missing := missing - len(pc.unique(notes["admission"]))):
                break
