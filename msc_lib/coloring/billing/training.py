"""Trains the billing stage: the links, and a classifier that says how far to trust them."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from msc_lib.coloring.billing.codes import SiteCodes
from msc_lib.coloring.billing.linking import Linker
from msc_lib.coloring.billing.links import Hits
from msc_lib.coloring.billing.sample import Part, Sample
from msc_lib.coloring.billing.serving import Classifier
from msc_lib.coloring.billing.settings import BillingSettings
from msc_lib.coloring.linear import Floats
from msc_lib.icd.codes import chapter_of
from msc_lib.icd.crossing import dotted
from msc_lib.models.files import Model

_BATCH = 128
_THRESHOLDS = np.arange(0.2, 0.51, 0.01)


class Examples(NamedTuple):
    """Candidates, each made with links that its own patient had no part in."""

    admission: NDArray[np.intp]
    note: NDArray[np.int32]
    code: NDArray[np.int32]
    features: Floats
    billed: NDArray[np.bool_]


def train_billing(
    parts: Sequence[Part], codes: Sequence[Sequence[str]], foreign: bool, seed: int, settings: BillingSettings
) -> Model | None:
    """The config and tensors to add to a colorer, or None if the sample is too small. `codes` is for each admission."""
    site = SiteCodes(codes)
    if not site.billed_count:
        return None
    sample = Sample(parts, site, settings)
    linker = Linker(sample, site, settings)
    examples = held_out_examples(sample, linker, seed, settings)
    if len(np.unique(examples.billed)) < 2:
        return None
    classifier = fit_classifier(examples.features, examples.billed, seed, settings)
    _, first = np.unique(examples.note, return_index=True)
    billed = linker.billed.sum(axis=1)[examples.admission[first]].sum()
    config: dict[str, Any] = {
        "settings": settings._asdict(),
        "foreign": foreign,
        "icd_version": site.version,
        "codes": [dotted(code, site.version) for code in site.codes],
        "icd10_codes": [site.icd10(code) for code in site.codes],
        "threshold": _best_threshold(classifier(examples.features), billed),
    }
    chapters = np.array([chapter_of(code, site.version) for code in site.codes], np.int8)
    tensors = linker.links(np.arange(len(codes))).to_tensors() | classifier.to_tensors()
    return Model({"billing": config}, tensors | {"billing.chapter": chapters})


def held_out_examples(sample: Sample, linker: Linker, seed: int, settings: BillingSettings) -> Examples:
    """A large sample needs only its first fold."""
    patient_of = np.zeros(linker.billed.shape[0], np.int64)
    for part in sample.parts:
        patient_of[part.admission] = part.patient
    patients, number = np.unique(patient_of, return_inverse=True)
    fold_of = np.random.default_rng(seed).permutation(len(patients))[number] % settings.folds
    found: list[Examples] = []
    for fold in range(settings.folds):
        links, notes_before = linker.links(np.flatnonzero(fold_of != fold)), 0
        for part, original in zip(sample.parts, sample.is_original, strict=True):
            hits = links.hits(part.reading)
            hits = Hits._make(column[original[hits.first]] for column in hits)
            note, code, features = links.candidates(part.reading, hits)
            kept = np.flatnonzero(fold_of[part.admission[note]] == fold)
            admission, code = part.admission[note[kept]], code[kept]
            billed = linker.billed[admission, code] if len(kept) else np.zeros(0, np.bool_)
            found.append(Examples(admission, notes_before + note[kept], code, features[kept], billed))
            notes_before += len(part.admission)
            if sum(len(each.code) for each in found) >= settings.most_candidates:
                return Examples(*map(np.concatenate, zip(*found, strict=True)))
    return Examples(*map(np.concatenate, zip(*found, strict=True)))


def fit_classifier(features: Floats, billed: NDArray[np.bool_], seed: int, settings: BillingSettings) -> Classifier:
    mean, spread = features.mean(axis=0), np.maximum(features.std(axis=0), 0.1)
    batch = min(_BATCH, len(billed))
    network = MLPClassifier(
        (settings.hidden_units,),
        alpha=settings.weight_decay,
        batch_size=batch,
        learning_rate_init=settings.learning_rate,
        max_iter=min(50, -(-settings.steps * batch // len(billed))),
        random_state=seed,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit((features - mean) / spread, billed)
    (hidden, output), (hidden_bias, output_bias) = network.coefs_, network.intercepts_
    layers = (hidden / spread[:, None], hidden_bias - (mean / spread) @ hidden, output, output_bias)
    return Classifier(*(np.ascontiguousarray(each, np.float32) for each in layers))


def _best_threshold(probability: Floats, all_billed: int) -> float:
    """By the expected F1, which is steadier than the observed one."""
    chosen = (probability[probability >= threshold] for threshold in _THRESHOLDS)
    return float(_THRESHOLDS[np.argmax([each.sum() / (len(each) + all_billed) for each in chosen])])
