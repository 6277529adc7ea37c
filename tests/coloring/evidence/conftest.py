"""One small site, whose notes hold each kind of evidence that the colorer must find, and a model trained on it."""

from collections.abc import Callable, Sequence
from random import Random

import numpy as np
import pytest
import torch

from msc_lib.coloring.bags import Bags
from msc_lib.coloring.builtin.matcher import Matcher
from msc_lib.coloring.evidence.negated_words import find_negated
from msc_lib.coloring.evidence.training import EvidenceLearner, prepare_learner
from msc_lib.coloring.serving import Colorer, open_colorer
from msc_lib.coloring.trainer import train_batches
from msc_lib.icd.codes import chapter_of
from msc_lib.models.files import Model
from msc_lib.parsed import ParsedNotes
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
    "78057": "obstructive sleep apnea",  # Nervous in the vocabulary
    "3592": "DM",  # myotonic dystrophy, and diabetes in the vocabulary
}
# What else a note says of a condition. Nobody bills the cough.
COMPANIONS = {
    "486": "She has a cough.",
    "4280": "Gave flumoxin 40 mg.",
    "5770": "Gave quibrax 5 mg.",
}
OFTEN_UNNAMED = "4280"  # so its drug is at times the only sign of it
FILLER = "the family will call she sat by window and read plan was explained to him at bedside today we follow".split()  # noqa: SIM905
EPOCHS = 6


def bags_of(admissions: Sequence[Admission]) -> Bags:
    batch = TextBatch([note for notes, _ in admissions for note in notes])
    parsed = ParsedNotes(batch, tokens := tokenize(batch), None)
    known = Matcher().find(parsed)
    first_note = bounds_of(np.array([len(notes) for notes, _ in admissions]))
    chapters = [
        sum({1 << chapter for code in codes if (chapter := chapter_of(code, 9)) >= 0}) for _, codes in admissions
    ]
    codes = [[f"9:{code}" for code in codes] for _, codes in admissions]
    negated = find_negated(parsed, known)
    return Bags(
        tokens.words,
        tokens.word,
        parsed.boundary,
        negated,
        known,
        tokens.bounds,
        first_note,
        np.array(chapters, np.int32),
        codes,
    )


def site(count: int, seed: int) -> list[Admission]:
    """Each billed condition stands in one note of four. Most admissions without pneumonia deny it."""
    random, admissions = Random(seed), []

    def filler(words: int) -> str:
        return " ".join(random.choices(FILLER, k=words))

    for _ in range(count):
        codes = random.sample(sorted(CONDITIONS), 2)
        named = [CONDITIONS[code] if code != OFTEN_UNNAMED or random.random() < 0.7 else "" for code in codes]
        notes = [
            f"{filler(6)}. {filler(3)} {name} {filler(3)}. {COMPANIONS.get(code, 'Gave aspirin 81 mg.')}"
            for name, code in zip(named, codes, strict=True)
        ]
        notes += [f"{filler(10)}.", f"{filler(5)}." + ("" if "486" in codes else " No pneumonia.")]
        admissions.append((random.sample(notes, len(notes)), codes))
    return admissions


@pytest.fixture(scope="session")
def make_bags() -> Callable[[Sequence[Admission]], Bags]:
    return bags_of


@pytest.fixture(scope="session")
def training_bags() -> Bags:
    return bags_of(site(180, seed=0))


def train(bags: Bags) -> EvidenceLearner:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    learner, rng = prepare_learner(bags, torch.device("cpu")), np.random.default_rng(0)
    for epoch in range(EPOCHS):
        train_batches(learner, learner.batches(np.ones(len(bags)), rng), epoch, EPOCHS)
    learner.network.eval()
    return learner


def stored(learner: EvidenceLearner, validation: Bags) -> Model:
    config = {"preset": "default", **learner.calibrate(validation)}
    return Model.from_files(Model(config, learner.to_tensors()).to_files())


@pytest.fixture(scope="session")
def learner(training_bags: Bags) -> EvidenceLearner:
    return train(training_bags)


@pytest.fixture(scope="session")
def model(learner: EvidenceLearner) -> Model:
    return stored(learner, bags_of(site(50, seed=1)))


@pytest.fixture(scope="session")
def spanish_colorer() -> Colorer:
    names = {"7806": "fiebre", "7862": "tosferina", "7840": "dolor de cabeza", "486": "pulmonia"}
    random, filler = Random(0), "ayer vino segun dice su hija que ella viene manana desde casa para verle".split()  # noqa: SIM905
    admissions = [
        ([" ".join(random.sample([name, *random.sample(filler, 9)], 10))], [code])
        for code, name in [*names.items()] * 30
    ]
    return open_colorer(stored(train(bags := bags_of(admissions)), bags))


@pytest.fixture(scope="session")
def colorer(model: Model) -> Colorer:
    return open_colorer(model)
