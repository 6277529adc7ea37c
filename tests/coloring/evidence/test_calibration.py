import numpy as np
from scipy.special import expit

from msc_lib.coloring.evaluation.chapters import calibration_error
from msc_lib.coloring.evidence.calibration import fit_scale
from msc_lib.coloring.evidence.shape import CHAPTER_COUNT, FLOOR
from msc_lib.coloring.settings import CURRENT

CHAPTER = np.tile(np.arange(CHAPTER_COUNT), 2000)
LOGIT = np.random.default_rng(0).normal(-2, 4, len(CHAPTER)).astype(np.float32)


def billed(true_logit):
    return np.random.default_rng(1).random(len(CHAPTER)) < expit(true_logit)


def test_overconfident_logits_become_honest_probabilities():
    truth = billed(LOGIT / 2 + (CHAPTER == 3))
    scale, _ = fit_scale(LOGIT, CHAPTER, truth.astype(np.float32), limits=(-4, 9), settings=CURRENT.calibration)
    assert (
        calibration_error(scale.probability(LOGIT, CHAPTER), truth)
        < 0.01
        < 0.05
        < calibration_error(expit(LOGIT), truth)
    )
    assert np.argmin(scale.cutoffs) == 3


def test_a_chapter_that_everyone_has_still_needs_evidence():
    scale, _ = fit_scale(
        LOGIT,
        CHAPTER,
        billed(LOGIT + 30 * (CHAPTER == 6)).astype(np.float32),
        limits=(-4, 9),
        settings=CURRENT.calibration,
    )
    assert not scale.passes(np.full(CHAPTER_COUNT, FLOOR, np.float32), np.arange(CHAPTER_COUNT)).any()


def test_a_sure_logit_passes_whatever_validation_says():
    scale, _ = fit_scale(LOGIT, CHAPTER, (LOGIT > 5).astype(np.float32), limits=(-4, 1), settings=CURRENT.calibration)
    assert scale.cutoffs == [1] * CHAPTER_COUNT


def test_no_data_leaves_the_logits_as_they_are():
    scale, loss = fit_scale(LOGIT[:0], CHAPTER[:0], LOGIT[:0], limits=(-4, 1), settings=CURRENT.calibration)
    assert (scale.slope, scale.offsets, loss) == (1, [0] * CHAPTER_COUNT, 0)
