"""Coded corpora of any size, with real text and MIMIC-III's shape: some 35 notes of 1.8 kB to an admission."""

import csv
import random
from collections import Counter, defaultdict
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path

import msc_lib
from benchmarks.texts import corpora_folder, corpus_texts
from msc_lib.sources.file_source import FileSource

NOTES_PER_ADMISSION = 35
CASES_PER_ADMISSION = 3
MEAN_LENGTH = 1800
DENSE_CATEGORIES = ("Consult", "Discharge summary")
CODES_PER_REPORT = 4

Case = tuple[str, list[tuple[str, int]]]  # a text, and its codes with their versions of ICD


def coded_cases() -> list[Case]:
    source = FileSource([corpora_folder() / name / "train" for name in ("codiesp-en", "pubmed-diseases")])
    codes = defaultdict(list)
    for row in (row for batch in source.diagnoses() for row in batch.to_pylist()):
        codes[row["source"], row["encounter_id"]].append((row["code"], row["icd_version"]))
    notes = (note for batch in source.notes() for note in batch.to_pylist())
    return [(note["text"], codes[note["source"], note["encounter_id"]]) for note in notes]


@cache
def dense_cases() -> list[Case]:
    """mtsamples has no codes, so a report is billed for the diagnoses that the built-in models find most often."""
    source, nlp = FileSource([corpora_folder() / "mtsamples" / "train"]), msc_lib.load()
    notes = (note for batch in source.notes() for note in batch.to_pylist())
    cases = []
    for note in nlp.pipe(note["text"] for note in notes if note["category"] in DENSE_CATEGORIES):
        found = Counter(each.code for each in note.segments if each.code and each.assertion == "present")
        cases.append((note.text, [(code.replace(".", ""), 10) for code, _ in found.most_common(CODES_PER_REPORT)]))
    return cases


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
    _write(folder, notes, first_id, coded_cases(), corpus_texts(corpora_folder() / "mtsamples" / "train"))


def write_dense_corpus(folder: Path, notes: int, first_id: int = 1) -> None:
    """All from consults and discharge summaries: half of a note from its admission's three, and half from any."""
    _write(folder, notes, first_id, dense_cases(), [text for text, _ in dense_cases()])


def _write(folder: Path, notes: int, first_id: int, cases: list[Case], reports: list[str]) -> None:
    rng = random.Random(first_id)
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
