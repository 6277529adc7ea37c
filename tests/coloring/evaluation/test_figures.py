from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score

from msc_lib.coloring.evaluation.chapters import ScoredNotes, calibration_error, chapter_metrics, common_chapters
from msc_lib.coloring.evaluation.words import EvidenceTally, Span, TagTally
from msc_lib.models.gate import headline
from msc_lib.text.batch import TextBatch
from msc_lib.text.tokens import tokenize


def test_chapter_figures_are_those_of_scikit_learn():
    rng, admission = np.random.default_rng(0), np.arange(200) % 100
    billed = (rng.random((100, 17)) < 0.3)[admission]
    probabilities = (0.7 * rng.random((200, 17)) + 0.3 * billed).round(1).astype(np.float32)
    predicted, category = probabilities > 0.5, (np.arange(200) < 50).astype(np.int32)
    notes = ScoredNotes(probabilities, predicted, billed, admission, category, ["ECG", "Echo"])
    metrics = chapter_metrics(notes, np.arange(17) < 4)
    found = {(m.name, m.variant, m.category, m.label): m.value for m in metrics}

    always = np.tile(np.arange(17) < 4, (200, 1))
    for prefix, variant, of_category, truth, answer in [
        ("", None, None, billed, predicted),
        ("", None, "Echo", billed[:50], predicted[:50]),
        ("", "baseline", None, billed, always),
        ("admission_", None, None, billed[:100], predicted[:100] | predicted[100:]),
    ]:
        for kind in ("micro", "macro"):
            ours = [
                found[f"{prefix}{kind}_{name}", variant, of_category, None] for name in ("precision", "recall", "f1")
            ]
            assert ours == pytest.approx(
                precision_recall_fscore_support(truth, answer, average=kind, zero_division=0)[:3]
            )
    of_neoplasms = [found[name, None, None, "140-239"] for name in ("precision", "recall", "f1", "support")]
    assert of_neoplasms == pytest.approx([each[1] for each in precision_recall_fscore_support(billed, predicted)])
    assert headline(metrics)["macro_auc"] == pytest.approx(roc_auc_score(billed, probabilities))


def test_calibration_error_weighs_each_bin_by_its_size():
    probabilities, billed = np.array([[0.25, 0.25, 0.25, 0.25, 1.0]], np.float32), np.array([[1, 1, 0, 0, 0]], np.bool_)
    assert calibration_error(probabilities, billed) == pytest.approx(0.8 * 0.25 + 0.2 * 1)


def test_the_baseline_answers_the_chapters_that_pay():
    baseline = common_chapters(np.array([0b011, 0b001, 0b100], np.int32), np.array([6, 3, 1]))
    assert np.flatnonzero(baseline).tolist() == [0, 1]


@pytest.fixture
def colored():
    tokens = tokenize(TextBatch(["mild failure of heart today", "gout and zzz"]))
    note, start, end, chapter = np.array([(0, 5, 21, 6), (1, 0, 4, 12), (1, 9, 12, 6)]).T
    return tokens, SimpleNamespace(note=note, start=start, end=end, chapter=chapter, kind=np.zeros(3, np.int8))


def test_words_are_scored_against_evidence(colored):
    tally = EvidenceTally()
    tally.add(*colored, [[Span(0, 12, 6), Span(16, 21, 6)], [Span(0, 4, 2), Span(9, 12, -1)]])
    # Right: failure, heart. Colored wrongly: of, gout. Missed: mild, gout. Not scored: zzz.
    assert headline(tally.metrics()) == {"word_precision": 0.5, "word_recall": 0.5, "word_f1": 0.5, "evidence_notes": 2}


def test_tagged_words_are_counted_once_against_the_chapters_vocabulary(colored):
    tally = TagTally()
    tally.add(*colored)
    tally.add(*colored)
    circulatory = {m.name: m.value for m in tally.metrics() if m.label == "390-459"}
    assert (circulatory["tagged_words"], circulatory["tagged_icd_words"]) == (3, 2)
    assert headline(tally.metrics()) == {"colored_share": 5 / 8}
