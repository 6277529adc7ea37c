"""Really trained models of both presets, and what must hold for whatever they say of a note."""

import csv
import html
import re
import tempfile
from functools import cache
from itertools import pairwise
from pathlib import Path

from benchmarks.trained import train_model
from msc_lib.models.files import KINDS
from msc_lib.store.model_folder import Lineage, write_model
from msc_lib.store.object_store import FolderStore
from tests.pipeline import trained

PRESETS = ("default", "paper")
# The paper's colorer tags a word only when all phrases around it agree, so a diagnosis is said several times.
HEART, LUNG, KIDNEY = (f"{word}, " * 9 + "\n" for word in ("hypertension", "pneumonia", "nephritis"))
QUICK_PAPER = {
    "colorer": {"max_epochs": 1, "embedding_tokens": 20_000},
    "sections": {"folds": 2},
}


def write_plain_corpus(folder):
    """So plain that the paper's network learns it in a second."""
    billed = [(number, *[(HEART, "4019"), (LUNG, "486"), (KIDNEY, "5839")][number % 3]) for number in range(150)]
    headers = ("PLAN", "Allergies", "Medications", "HISTORY")
    with (folder / "NOTEEVENTS.csv").open("w", newline="") as notes:
        csv.writer(notes).writerow(["ROW_ID", "SUBJECT_ID", "HADM_ID", "CATEGORY", "TEXT"])
        csv.writer(notes).writerows([n, n, n, "Nursing", f"{headers[n % 4]}:\n{text}"] for n, text, _ in billed)
    (folder / "DIAGNOSES_ICD.csv").write_text("HADM_ID,ICD9_CODE\n" + "".join(f"{n},{code}\n" for n, _, code in billed))


@cache
def models_of(preset):
    if preset == "default":
        return {kind: trained(kind) for kind in KINDS}
    with tempfile.TemporaryDirectory() as scratch:
        write_plain_corpus(folder := Path(scratch))
        return {kind: train_model(kind, folder, preset="paper", **QUICK_PAPER[kind]) for kind in KINDS}


def write_models(folder, preset):
    for kind, model in models_of(preset).items():
        write_model(FolderStore(folder), kind, model, Lineage(kind, {}, 0, 0, "test", "test"), [])
    return folder


def stripped(fragment):
    return html.unescape(re.sub(r"<[^>]*>", "", fragment))


def check_note(text, fragment, segments, sections):
    """`segments` are pairs of offsets, and `sections` are those with the index of a parent."""
    assert stripped(fragment) == text
    marks = re.findall(r"<mark [^>]*>(.*?)</mark>", fragment, re.DOTALL)
    assert [stripped(mark) for mark in marks] == [text[start:end] for start, end in segments]
    assert all(0 <= start < end <= len(text) and text[start].isalnum() for start, end in segments)
    assert all(end <= start for (_, end), (start, _) in pairwise(segments))
    top_level = [(start, end) for start, end, parent in sections if parent is None]
    assert [0, *(end for _, end in top_level)] == [*(start for start, _ in top_level), len(text)]
    for start, end, parent in sections:
        assert start < end
        assert parent is None or sections[parent][0] < start < end <= sections[parent][1]
