import gzip
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from msc_lib.coloring.params import ColorerParams
from msc_lib.coloring.serving import open_colorer
from msc_lib.errors import MscError
from msc_lib.models.gate import BASELINE, headline
from msc_lib.steps.colorer.balance import balance
from msc_lib.steps.colorer.embed import embed
from msc_lib.steps.colorer.measure import measure
from msc_lib.steps.colorer.preprocess import preprocess
from msc_lib.steps.colorer.sample import read_bags
from msc_lib.steps.colorer.train import train
from msc_lib.steps.extracted import ADMISSIONS, ADMISSIONS_FILE, EVIDENCE, EVIDENCE_FILE, NOTES, NOTES_FOLDER
from msc_lib.store.object_store import FolderStore
from msc_lib.store.s3_store import S3Store
from msc_lib.store.workspace import Workspace
from msc_lib.text.batch import TextBatch
from msc_lib.text.words import Words

LITERAL = {"word_lists": False, "calibrate": False, "balance_strength": 1.0}
PAPER = ColorerParams(preset="paper", max_epochs=12, learning_rate=0.02, embedding_tokens=20_000, **LITERAL)
DIAGNOSES = [("9:4280", 6, "heart failure"), ("9:486", 7, "pneumonia"), ("9:5849", 9, "renal failure")]
RARE = ("9:6424", 10, "preeclampsia")


def extracted(folder, admissions=60, rare=(), store=None):
    """Two notes for each admission, in three parts. Each split has a word of its own."""
    work, notes, billed = Workspace(store or FolderStore(folder), "work"), [], []
    for admission in range(admissions):
        code, chapter, words = RARE if admission in rare else DIAGNOSES[admission % 3]
        split = (0, 0, 0, 1, 2)[admission % 5]
        text = f"{words}. " * 5 + f"Seen on the 12 only{split}"
        notes += [(f"{admission}{category}", admission, admission, category, split, text) for category in ("A", "B")]
        billed.append((admission, split, 2, 1 << chapter, [code]))
    table = pa.table(list(zip(*notes, strict=True)), schema=NOTES)
    size = 2 * -(-admissions // 3)
    for part in range(3):
        work.write_table(f"{NOTES_FOLDER}/{part}.parquet", table.slice(part * size, size))
    work.write_table(ADMISSIONS_FILE, pa.table(list(zip(*billed[::-1], strict=True)), schema=ADMISSIONS))
    return work


def trained(work, params):
    for step in (preprocess, embed, balance, train):
        step(work, params)
    return work.read_model()


@pytest.fixture(scope="module")
def paper_run(tmp_path_factory):
    work = extracted(tmp_path_factory.mktemp("paper"))
    work.write_table(EVIDENCE_FILE, pa.table([["4A", "0A"], [0, 0], [9, 5], [7, 6]], schema=EVIDENCE))
    trained(work, PAPER)
    return work


def test_the_paper_preset_learns_and_records_its_figures(paper_run):
    metrics = measure(paper_run, PAPER, paper_run.read_model())
    figures = headline(metrics)
    assert figures["micro_f1"] > 0.9 > headline(metrics, BASELINE)["micro_f1"]
    assert (figures["evidence_notes"], figures["word_recall"]) == (1, 1)
    assert {metric.category for metric in metrics} == {None, "A", "B"}
    recorded = {metric.name for metric in paper_run.read_metrics()}
    assert recorded >= {"loss", "chapter_count_after", "balance_variance", "note_length", "codes_per_note"}


def test_the_literal_settings_leave_the_median_as_it_is(paper_run):
    assert paper_run.read_model().config == {"preset": "paper", "threshold": 0.5}


def test_by_default_the_paper_finds_a_diagnosis_that_is_named_once_and_that_no_training_note_has(tmp_path):
    model = trained(extracted(tmp_path), ColorerParams(preset="paper", max_epochs=1, embedding_tokens=1000))
    filler = "She went home today with her daughter. " * 4
    texts = [filler * 2, f"{filler}Emphysema. {filler}", f"{filler}Pyelonephritis. {filler}", ""]
    coloring = open_colorer(model).color(TextBatch(texts))
    assert [np.flatnonzero(row).tolist() for row in coloring.predicted] == [[], [7], [9], []]
    assert (coloring.segments.note.tolist(), coloring.segments.chapter.tolist()) == ([1, 2], [7, 9])
    assert ((coloring.segments.start <= len(filler)) & (coloring.segments.end > len(filler))).all()


def vocabulary(model):
    return set(Words.from_tensor(model.tensors["vocabulary"]).strings)


def test_the_vocabulary_is_the_training_splits_unless_refitted(paper_run, tmp_path):
    assert vocabulary(paper_run.read_model()) == {"heart", "renal", "failure", "pneumonia", "seen", "only0"}
    refitted = trained(extracted(tmp_path), replace(PAPER, refit=True, max_epochs=1))
    assert vocabulary(refitted) >= {"only0", "only1", "only2"}


def test_running_every_step_again_changes_nothing(paper_run):
    before = paper_run.read_model().to_files()
    assert trained(paper_run, PAPER).to_files() == before


def test_the_test_sample_is_bounded(paper_run):
    metrics = measure(paper_run, replace(PAPER, test_megabytes=0.0001), paper_run.read_model())
    assert sum(m.value for m in metrics if (m.name, m.variant) == ("support", None)) == 2


def test_serving_imports_no_training_library(paper_run):
    script = """
import sys, pathlib
from msc_lib.coloring.serving import open_colorer
from msc_lib.models.files import Model
from msc_lib.text.batch import TextBatch
model = Model.from_files({path.name: path.read_bytes() for path in pathlib.Path(sys.argv[1]).iterdir()})
assert open_colorer(model).color(TextBatch(["pneumonia " * 9])).predicted.any()
assert not {"torch", "sklearn", "pandas", "gensim"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script, paper_run.store.root / "work/model"], check=True)


@pytest.mark.parametrize(("params", "count", "first"), [(ColorerParams(), 36, 30), (PAPER, 72, 12)])
def test_a_bag_is_an_admission_or_for_the_paper_a_stripped_note(tmp_path, params, count, first):
    preprocess(work := extracted(tmp_path), params)
    bags = read_bags(work, params, ["train"])
    assert (len(bags), bags.bounds[1]) == (count, first)
    assert (bags.codes[0], bags.chapters[0]) == (["9:4280"], 1 << 6)
    assert [bags.words.strings[word] for word in bags.word[:2]] == ["heart", "failure"]


def test_the_budget_keeps_whole_admissions_and_looks_further_for_a_rare_chapter(tmp_path):
    work, params = extracted(tmp_path, 3000, rare={2990, 2995}), ColorerParams(training_tokens=20_000)
    assert 20_000 <= preprocess(work, params)["train_tokens"] < 20_100
    bags = read_bags(work, params, ["train"])
    assert set(np.diff(bags.first_note)) == {2}
    assert bags.targets[:, RARE[1]].sum() == 2


def test_too_few_notes_is_a_clear_error(tmp_path):
    with pytest.raises(MscError, match="the train split has 3 admissions"):
        preprocess(extracted(tmp_path, 5), PAPER)


def test_vectors_come_from_a_path_or_a_key_in_the_store(tmp_path):
    preprocess(work := extracted(tmp_path), PAPER)
    work.store.put("vectors/mine.txt", b"1 200\nheart" + b" 0.5" * 200 + b"\n")
    for name in ("vectors/mine.txt", str(tmp_path / "vectors/mine.txt")):
        assert embed(work, replace(PAPER, word_vectors=name))["train_words_in_file"] == 1
    with pytest.raises(MscError, match="neither a file"):
        embed(work, replace(PAPER, word_vectors="vectors/missing.txt"))


@pytest.mark.services
def test_vectors_stream_from_minio(connections):
    preprocess(work := extracted(None, store=S3Store(connections)), PAPER)
    words = [b"w%d" % number for number in range(3000)] + [b"heart"]
    for name, vector in (("v.txt", b"0.5 " * 200), ("v.bin", bytes(800)), ("v.bin.gz", bytes(800))):
        content = b"3001 200\n" + b"".join(b"%b %b\n" % (word, vector) for word in words)
        work.store.put(name, gzip.compress(content) if name.endswith(".gz") else content)
        assert embed(work, replace(PAPER, word_vectors=name))["train_words_in_file"] == 1
