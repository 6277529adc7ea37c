"""A coded corpus of any size, with real text and MIMIC-III's shape: some 35 notes of 1.8 kB to an admission."""

import csv
import random
from collections import defaultdict
from datetime import datetime, timedelta
from pathlib import Path

from benchmarks.texts import corpora_folder, corpus_texts
from msc_lib.sources.csv_source import CsvSource

NOTES_PER_ADMISSION = 35
CASES_PER_ADMISSION = 3
MEAN_LENGTH = 1800


def coded_cases() -> list[tuple[str, list[tuple[str, int]]]]:
    source = CsvSource([corpora_folder() / name / "train" for name in ("codiesp-en", "pubmed-diseases")])
    codes = defaultdict(list)
    for row in (row for batch in source.diagnoses() for row in batch.to_pylist()):
        codes[row["mimic"], row["hadm_id"]].append((row["icd_code"], row["icd_version"]))
    notes = (note for batch in source.notes() for note in batch.to_pylist())
    return [(note["text"], codes[note["mimic"], note["hadm_id"]]) for note in notes]


def excerpt(rng: random.Random, texts: list[str], length: int) -> str:
    """Pieces that each start at a sentence, so that no two notes are alike."""
    pieces = []
    while length > 0:
        text = rng.choice(texts)
        start = text.rfind(". ", 0, rng.randrange(len(text))) + 1
        pieces.append(text[start : start + length].strip())
        length -= len(pieces[-1]) + 2
    return "\n\n".join(pieces)


def write_corpus(folder: Path, notes: int, first_id: int = 1) -> None:
    """Half of a note is from its admission's coded cases, and half from transcribed reports, which have sections."""
    rng = random.Random(first_id)
    cases, reports = coded_cases(), corpus_texts(corpora_folder() / "mtsamples" / "train")
    folder.mkdir(parents=True)
    with (
        (folder / "discharge.csv").open("w", encoding="utf-8", newline="") as note_file,
        (folder / "diagnoses_icd.csv").open("w", encoding="utf-8", newline="") as code_file,
    ):
        note_rows, code_rows = csv.writer(note_file), csv.writer(code_file)
        note_rows.writerow(
            ["note_id", "subject_id", "hadm_id", "note_type", "note_seq", "charttime", "storetime", "text"]
        )
        code_rows.writerow(["subject_id", "hadm_id", "seq_num", "icd_code", "icd_version"])
        admission = first_id
        while notes:
            texts, code_lists = zip(*rng.sample(cases, CASES_PER_ADMISSION), strict=True)
            codes = (code for each in code_lists for code in each)
            code_rows.writerows((admission, admission, place, *code) for place, code in enumerate(codes, 1))
            count = min(notes, 1 + int(rng.expovariate(1 / NOTES_PER_ADMISSION)))
            for number in range(count):
                half = int(MEAN_LENGTH / 2 * rng.lognormvariate(-0.245, 0.7))
                text = f"{excerpt(rng, list(texts), half)}\n\n{excerpt(rng, reports, half)}"
                time = datetime(2150, 1, 1) + timedelta(hours=5 * number)
                note_rows.writerow((f"{admission}-DS-{number}", admission, admission, "DS", number, time, "", text))
            notes -= count
            admission += 1
