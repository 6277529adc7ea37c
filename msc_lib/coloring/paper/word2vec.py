"""The first values of the paper's embedding, through gensim."""

import gzip
import math
import tempfile
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, cast

import numpy as np
from gensim.models import KeyedVectors, Word2Vec
from gensim.models.word2vec import MAX_WORDS_IN_BATCH
from numpy.typing import NDArray

from msc_lib.coloring.bags import Bags
from msc_lib.coloring.paper.shape import EMBEDDING
from msc_lib.errors import MscError
from msc_lib.text.characters import fold

_MOST_PASSES = 20
_SPREAD = 0.5
_CHUNK = 1 << 20
_BINARY_VECTOR = 4 * EMBEDDING  # bytes


@dataclass(frozen=True)
class _Sentences:
    """Words go to gensim as their numbers, so that it has no note text to log."""

    bags: Bags
    names: NDArray[np.object_]
    notes: int

    def __iter__(self) -> Iterator[list[str]]:
        bounds = self.bags.note_bounds
        for note in range(self.notes):
            words = self.bags.word[bounds[note] : bounds[note + 1]]
            words = words[words < len(self.names)]
            for start in range(0, len(words), MAX_WORDS_IN_BATCH):  # gensim drops the rest of a longer sentence
                yield self.names[words[start : start + MAX_WORDS_IN_BATCH]].tolist()


def train_vectors(bags: Bags, size: int, budget: int, seed: int) -> NDArray[np.float32]:
    """For the first `size` words of the bags, reading about `budget` tokens."""
    notes = min(int(np.searchsorted(bags.note_bounds, budget)), len(bags.note_bounds) - 1)
    tokens = int(bags.note_bounds[notes])
    names = np.array([str(word) for word in range(size)], object)
    counts = np.zeros(size, np.int64)
    for start in range(0, tokens, _CHUNK):
        counts += np.bincount(bags.word[start : min(start + _CHUNK, tokens)], minlength=size)[:size]
    # With more than one worker the vectors would differ from run to run.
    model = Word2Vec(vector_size=EMBEDDING, min_count=1, seed=seed, workers=1)
    model.build_vocab_from_freq(dict(zip(names, np.maximum(counts, 1).tolist(), strict=True)))
    passes = min(_MOST_PASSES, max(1, budget // tokens))
    model.train(_Sentences(bags, names, notes), total_words=int(counts.sum()), epochs=passes)
    # From little text the vectors come out short and nearly parallel, and the network is slow to tell them apart.
    vectors = model.wv[names.tolist()]
    vectors -= vectors.mean(axis=0)
    return np.asarray(vectors / (vectors.std(axis=1, keepdims=True) + 1e-9) * _SPREAD, np.float32)


def read_vectors(file: BinaryIO, name: str, vocabulary: Sequence[str], seed: int) -> tuple[NDArray[np.float32], int]:
    """The vocabulary's vectors, random where the file has none, and how many it had.

    gensim would hold the whole file in memory, so it is given a copy of just the entries that are needed.
    """
    binary = name.lower().removesuffix(".gz").endswith(".bin")
    stream = cast(BinaryIO, gzip.GzipFile(fileobj=file)) if name.lower().endswith(".gz") else file
    try:
        count, width = map(int, stream.readline(100).removeprefix(BOM_UTF8).split())
        if width != EMBEDDING:
            raise MscError(f"The vectors in {name!r} are {width} wide, but the paper's network takes {EMBEDDING}.")
        entries = _needed(_entries(stream, count, binary), vocabulary)
        if not binary and any(len(vector.split()) != width for vector in entries.values()):
            raise ValueError  # gensim would repeat a lone number across the whole vector
        with tempfile.TemporaryDirectory() as folder:
            with (path := Path(folder, "needed")).open("wb") as needed:
                needed.write(b"%d %d\n" % (len(entries), width))
                needed.writelines(b"%d %b" % entry for entry in entries.items())
            found = KeyedVectors.load_word2vec_format(path, binary=binary)
    except (ValueError, EOFError, gzip.BadGzipFile, zlib.error):
        raise MscError(
            f"{name!r} is cut short, or is not a word2vec file in the {'binary' if binary else 'text'} format. Its "
            "first line must give the number of words and their width, and only a binary file's name may end in .bin."
        ) from None
    if not entries or not math.isfinite(spread := float(found.vectors.std())):
        raise MscError(f"{name!r} has no usable vector for the words of the notes. Check its language and its format.")
    vectors = np.random.default_rng(seed).standard_normal((len(vocabulary), EMBEDDING), np.float32) * spread
    vectors[list(entries)] = found.vectors
    return vectors, len(entries)


def _needed(entries: Iterator[tuple[bytes, bytes]], vocabulary: Sequence[str]) -> dict[int, bytes]:
    """A word takes the entry that is spelled just like it, or else the first that differs in case or accents."""
    place = {word: index for index, word in enumerate(vocabulary)}
    needed: dict[int, bytes] = {}
    for raw, vector in entries:
        word = raw.decode(errors="replace")
        if (index := place.get(fold(word))) is not None and (index not in needed or word in place):
            needed[index] = vector
    return needed


def _entries(stream: BinaryIO, count: int, binary: bool) -> Iterator[tuple[bytes, bytes]]:
    """Each word and its vector, as the file spells them."""
    chunk, start = b"", 0
    for _ in range(count):
        if len(chunk) - start < _CHUNK // 2:
            chunk, start = chunk[start:] + (stream.read(_CHUNK) or (b"" if binary else b"\n")), 0
        space = chunk.index(b" ", start)
        word = chunk[start:space].lstrip(b"\r\n")
        start = space + 1 + _BINARY_VECTOR if binary else chunk.index(b"\n", space) + 1
        if start > len(chunk):
            raise EOFError
        yield word, chunk[space + 1 : start]
    if chunk[start:].strip():  # as when a file is read in the wrong format
        raise ValueError
