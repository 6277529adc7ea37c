"""One small site, whose notes hold each kind of evidence that the colorer must find, and a model trained on it."""

from collections.abc import Callable, Sequence
from random import Random

import numpy as np
import pytest
import torch

from msc_lib.coloring.bags import Bags
from msc_lib.coloring.evidence.training import EvidenceLearner, prepare_learner
from msc_lib.coloring.serving import Colorer, open_colorer
from msc_lib.coloring.trainer import train_batches
from msc_lib.icd.codes import chapter_of
from msc_lib.models.files import Model
from msc_lib.text.batch import TextBatch
from msc_lib.text.ragged import bounds_of
from msc_lib.text.tokens import tokenize

Admission = tuple[Sequence[str], Sequence[str]]  # its notes, and its ICD-9 codes

CONDITIONS = {
    "486": "pneumonia",
    "4280": "congestive heart failure",
    "42731": "atrial fibrillation",
    "5849": "acute kidney failure",
    "25000": "diabetes",
    "5715": "cirrhosis",
    "2859": "anemia",
    "311": "depression",
    "1749": "breast cancer",
    "5770": "zorblat",  # the site's own word for pancreatitis
}
FILLER = "the family will call she sat by window and read plan was explained to him at bedside today we follow".split()  # noqa: SIM905
EPOCHS = 6


def bags_of(admissions: Sequence[Admission]) -> Bags:
    tokens = tokenize(TextBatch([note for notes, _ in admissions for note in notes]))
    first_note = bounds_of(np.array([len(notes) for notes, _ in admissions]))
    chapters = [
        sum({1 << chapter for code in codes if (chapter := chapter_of(code, 9)) >= 0}) for _, codes in admissions
    ]
    codes = [[f"9:{code}" for code in codes] for _, codes in admissions]
    return Bags(tokens.words, tokens.word, tokens.gap, tokens.bounds, first_note, np.array(chapters, np.int32), codes)


def site(count: int, seed: int) -> list[Admission]:
    """Each billed condition stands in one note of four. Most admissions without pneumonia deny it."""
    random, admissions = Random(seed), []

    def filler(words: int) -> str:
        return " ".join(random.choices(FILLER, k=words))

    for _ in range(count):
        codes = random.sample(sorted(CONDITIONS), 2)
        notes = [f"{filler(6)}. {filler(3)} {CONDITIONS[code]} {filler(3)}." for code in codes]
        notes += [f"{filler(10)}.", f"{filler(5)}." + ("" if "486" in codes else " No pneumonia.")]
        admissions.append((random.sample(notes, len(notes)), codes))
    return admissions


@pytest.fixture(scope="session")
def make_bags() -> Callable[[Sequence[Admission]], Bags]:
    return bags_of


@pytest.fixture(scope="session")
def training_bags() -> Bags:
    return bags_of(site(150, seed=0))


@pytest.fixture(scope="session")
def learner(training_bags: Bags) -> EvidenceLearner:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    learner, rng = prepare_learner(training_bags, torch.device("cpu")), np.random.default_rng(0)
    for epoch in range(EPOCHS):
        train_batches(learner, learner.batches(np.ones(len(training_bags)), rng), epoch, EPOCHS)
    learner.network.eval()
    return learner


@pytest.fixture(scope="session")
def model(learner: EvidenceLearner) -> Model:
    config = {"preset": "default", **learner.calibrate(bags_of(site(50, seed=1)))}
    return Model.from_files(Model(config, learner.to_tensors()).to_files())


@pytest.fixture(scope="session")
def colorer(model: Model) -> Colorer:
    return open_colorer(model)
