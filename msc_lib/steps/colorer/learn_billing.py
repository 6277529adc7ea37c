"""Learns which codes the site bills for which wordings, and adds that to the trained colorer."""

import numpy as np

from msc_lib.coloring.billing.cognates import CognateMatcher
from msc_lib.coloring.billing.sample import Part
from msc_lib.coloring.billing.settings import BillingSettings
from msc_lib.coloring.billing.training import train_billing
from msc_lib.coloring.evidence.language import Language
from msc_lib.coloring.evidence.lexicon import Lexicon
from msc_lib.coloring.params import ColorerParams
from msc_lib.coloring.serving import open_colorer
from msc_lib.models.files import Model
from msc_lib.sections.serving import builtin_labeler, open_labeler
from msc_lib.steps.colorer.sample import read_admissions, sampled_notes
from msc_lib.store.workspace import Counts, Workspace
from msc_lib.text.batch import TextBatch


def learn_billing(work: Workspace, params: ColorerParams) -> Counts:
    if not params.design.uses_vocabulary:
        return {"codes": "none: the paper's network learns only chapters"}
    model, settings = work.read_model(), BillingSettings()
    parts, codes, foreign = read_sample(work, model, settings)
    billing = train_billing(parts, codes, foreign, params.seed, settings)
    if billing is None:
        return {"codes": "none: too few admissions to learn them from"}
    work.write_model(Model(model.config | billing.config, model.tensors | billing.tensors))
    return {
        "admissions": len(codes),
        "icd_version": billing.config["billing"]["icd_version"],
        "links": len(billing.tensors["billing.code"]),
    }


def read_sample(work: Workspace, model: Model, settings: BillingSettings) -> tuple[list[Part], list[list[str]], bool]:
    """The notes as the earlier stages read them, each admission's codes, and whether the language is not English."""
    colorer, labeler = open_colorer(model), open_labeler(builtin_labeler())
    numbers: dict[int, int] = {}
    parts: list[Part] = []
    cognates = None if Language(Lexicon.from_tensors(model.tensors)).site_is_english else CognateMatcher(settings)
    for notes in sampled_notes(work):
        batch = TextBatch(notes["text"].to_pylist())
        found = colorer.find(batch, labeler.label(batch, notes["category"].to_pylist()))
        admission = [numbers.setdefault(each, len(numbers)) for each in notes["admission"].to_pylist()]
        parts.append(Part(found.reading(cognates), np.array(admission), notes["patient"].to_numpy()))
    return parts, read_admissions(work, np.array(list(numbers)))["codes"].to_pylist(), cognates is not None
