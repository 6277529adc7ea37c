"""A section model as it is stored, and as it serves."""

import gzip
from dataclasses import replace
from pathlib import Path
from typing import Any

import safetensors.numpy
from numpy.typing import NDArray

from msc_lib.errors import MscError
from msc_lib.models.files import Model
from msc_lib.sections.held_out import HeldOut
from msc_lib.sections.labeler import Classifier, Labeler
from msc_lib.sections.lexicon import Lexicon
from msc_lib.sections.linear import LinearClassifier
from msc_lib.sections.table import HeaderTable

FORMAT = 1
BUILTIN_WEIGHTS = Path(__file__).with_name("builtin.safetensors.gz")


def stored_model(preset: str, table: HeaderTable, config: dict[str, Any], tensors: dict[str, NDArray[Any]]) -> Model:
    """A classifier's `config` and `tensors`, with the table that it was trained with."""
    shared = {"preset": preset, "format": FORMAT}
    return Model(shared | config | {"topics": list(table.topics), "table": table.to_json()}, tensors)


def builtin_labeler() -> Model:
    """The model that ships in the package. It has seen no site's notes."""
    tensors = safetensors.numpy.load(gzip.decompress(BUILTIN_WEIGHTS.read_bytes()))
    return stored_model("builtin", HeaderTable.shipped(), {}, tensors)


def stored_table(model: Model) -> HeaderTable:
    return HeaderTable.from_json(model.config["table"])


def open_labeler(model: Model) -> Labeler:
    config = model.config
    if config["format"] > FORMAT:
        raise MscError(f"The section model has format {config['format']}, from a later release. Upgrade msc.")
    classifier: Classifier
    if config["preset"] == "paper":
        from msc_lib.sections.paper.classifier import PaperClassifier  # brings scipy and scikit-learn

        classifier = PaperClassifier(model)
    else:
        classifier = LinearClassifier(model)
    return Labeler(Lexicon(stored_table(model)), classifier, trusts_table=config["preset"] != "paper")


def open_held_out_labeler(model: Model) -> Labeler:
    """Finds the same sections, but labels each as if its header were in no table. For measuring."""
    labeler = open_labeler(model)
    classifier = HeldOut(labeler.classifier, model.tensors["held_out.headers"], model.tensors["held_out.scores"])
    return replace(labeler, classifier=classifier, trusts_table=False)
