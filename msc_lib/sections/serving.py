"""A section model as it is stored, and as it serves."""

import gzip
from dataclasses import replace

import safetensors.numpy

from msc_lib.errors import MscError
from msc_lib.models.files import Model
from msc_lib.sections.classifier.held_out import HeldOut
from msc_lib.sections.classifier.linear import BUILTIN_WEIGHTS
from msc_lib.sections.finder.lexicon import Lexicon
from msc_lib.sections.labeler import Labeler
from msc_lib.sections.presets import preset_named
from msc_lib.sections.table import HeaderTable

FORMAT = 2


def stored_model(preset: str, table: HeaderTable, classifier: Model) -> Model:
    """A trained classifier together with the table that it was trained with."""
    config = {"preset": preset, "format": FORMAT} | classifier.config
    return Model(config | {"topics": list(table.topics), "table": table.to_json()}, classifier.tensors)


def builtin_labeler() -> Model:
    """The model that ships in the package. It has seen no site's notes."""
    tensors = safetensors.numpy.load(gzip.decompress(BUILTIN_WEIGHTS.read_bytes()))
    return stored_model("builtin", HeaderTable.shipped(), Model({}, tensors))


def stored_table(model: Model) -> HeaderTable:
    return HeaderTable.from_json(model.config["table"])


def open_labeler(model: Model) -> Labeler:
    config = model.config
    if config["format"] > FORMAT:
        raise MscError(f"The section model has format {config['format']}, from a later release. Upgrade msc.")
    preset = preset_named(config["preset"])
    return Labeler(Lexicon(stored_table(model)), preset.open(model), preset.trusts_table)


def open_held_out_labeler(model: Model) -> Labeler:
    """Finds the same sections, but labels each as if its header were in no table. For measuring."""
    labeler = open_labeler(model)
    classifier = HeldOut(labeler.classifier, model.tensors["held_out.headers"], model.tensors["held_out.scores"])
    return replace(labeler, classifier=classifier, trusts_table=False)
