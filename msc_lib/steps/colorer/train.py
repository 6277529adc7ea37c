"""Trains the colorer, resuming from the run's checkpoint if it has one."""

import logging
from dataclasses import replace
from typing import Any

import torch

from msc_lib.coloring.bags import Bags
from msc_lib.coloring.checkpoint import Checkpoint, Progress
from msc_lib.coloring.device import choose_device
from msc_lib.coloring.learner import Learner
from msc_lib.coloring.paper.vectors import WordVectors
from msc_lib.coloring.params import ColorerParams
from msc_lib.coloring.trainer import Trainer
from msc_lib.models.files import Model
from msc_lib.models.metric import Metric
from msc_lib.steps.colorer.sample import SPLITS_OF, Fit, count_tokens, read_bags, vectors_file, weights_file
from msc_lib.store.workspace import Counts, Workspace

log = logging.getLogger(__name__)

CHECKPOINTS_FOLDER = "checkpoints"


def train(work: Workspace, params: ColorerParams) -> Counts:
    device = choose_device(params.device)
    log.info("Training on %s.", device.type)
    params = replace(params, max_epochs=params.epochs_for(count_tokens(work, "train")))
    validation = read_bags(work, params, ["validation"])
    learner, progress = _fit(work, params, device, "train", validation, params.schedule.max_epochs)
    with torch.no_grad():
        config: dict[str, Any] = {"preset": params.preset, **learner.calibrate(validation)}
    if params.refit:
        del learner, validation
        learner, _ = _fit(work, params, device, "refit", None, progress.kept_epoch)

    work.write_metrics(
        "train",
        [
            Metric("loss", loss, split, step=epoch)
            for split, losses in progress.losses.items()
            for epoch, loss in enumerate(losses, start=1)
        ],
    )
    work.write_model(Model(config, learner.to_tensors()))
    return {
        "device": device.type,
        "epochs": progress.epochs,
        "kept_epoch": progress.kept_epoch,
        "validation_loss": round(progress.losses["validation"][progress.kept_epoch - 1], 5),
    }


def _fit(
    work: Workspace, params: ColorerParams, device: torch.device, fit: Fit, validation: Bags | None, epochs: int
) -> tuple[Learner, Progress]:
    def new_learner() -> Learner:
        design = params.design
        vectors = WordVectors.from_bytes(work.get(vectors_file(fit))) if design.has_word_vectors else None
        return design.new_learner(read_bags(work, params, SPLITS_OF[fit]), params, device, vectors)

    checkpoint = Checkpoint(work, f"{CHECKPOINTS_FOLDER}/{fit}.safetensors")
    weights = work.read_table(weights_file(fit))["weight"].to_numpy()
    return Trainer(params, checkpoint).fit(new_learner, weights, validation, epochs)
