"""Real text from the corpora, at any size, with no two notes alike."""

import csv
import gzip
import os
import random
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

ENGLISH_CORPORA = ("mtsamples", "codiesp-en", "pubmed-diseases")
_AFTER_SENTENCE = re.compile(r"(?<=[.\n]\s)")


def corpora_folder() -> Path:
    if "MSC_CORPORA" not in os.environ:
        print("Skipped: set MSC_CORPORA to the folder of the corpora.")
        sys.exit()
    return Path(os.environ["MSC_CORPORA"])


def corpus_texts(folder: Path, categories: Sequence[str] = ()) -> list[str]:
    """The notes of one folder in either MIMIC layout, or those of some of MIMIC-III's categories."""
    path = next(path for name in ("NOTEEVENTS.csv.gz", "discharge.csv.gz") if (path := folder / name).exists())
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        return [
            row.get("TEXT") or row["text"]
            for row in csv.DictReader(file)
            if not categories or row["CATEGORY"] in categories
        ]


def dense_texts(count: int, seed: int = 0) -> Iterator[str]:
    """Consults and discharge summaries, which name the most problems. A third of each one's sentences are others'."""
    rng = random.Random(seed)
    texts = corpus_texts(corpora_folder() / "mtsamples" / "train", ("Consult", "Discharge summary"))
    notes = [_AFTER_SENTENCE.split(text) for text in texts]
    sentences = [sentence for note in notes for sentence in note]
    for _ in range(count):
        yield "".join(rng.choice(sentences) if rng.random() < 1 / 3 else own for own in rng.choice(notes))


def varied_texts(count: int, mean_length: int = 1800, seed: int = 0) -> Iterator[str]:
    """Each note joins runs of sentences from several real ones. Lengths are log-normal, as clinical notes' are."""
    rng = random.Random(seed)
    texts = [text for name in ENGLISH_CORPORA for text in corpus_texts(corpora_folder() / name / "train")]
    sources = [_AFTER_SENTENCE.split(text) for text in texts]
    spread = 0.7
    for _ in range(count):
        missing = mean_length * rng.lognormvariate(-(spread**2) / 2, spread)
        sentences = []
        while missing > 0:
            source = rng.choice(sources)
            first = rng.randrange(len(source))
            for sentence in source[first : first + rng.randint(3, 12)]:
                if missing > 0:
                    sentences.append(sentence)
                    missing -= len(sentence)
            sentences.append("\n\n")
        yield "".join(sentences)
