"""One training loop for both presets: seeded, stopped early, and resumed exactly where a checkpoint left it."""

import logging
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from msc_lib.coloring.bags import Bags
from msc_lib.coloring.checkpoint import Checkpoint, Progress
from msc_lib.coloring.learner import Learner
from msc_lib.coloring.params import ColorerParams
from msc_lib.errors import MscError

log = logging.getLogger(__name__)

_TRAINING_PER_SAVING = 10  # so checkpoints take a tenth of the time at most, whatever the model's size


@dataclass(frozen=True)
class Trainer:
    params: ColorerParams
    checkpoint: Checkpoint

    def fit(
        self, new_learner: Callable[[], Learner], weights: NDArray[np.float64], validation: Bags | None, epochs: int
    ) -> tuple[Learner, Progress]:
        """Trains for at most `epochs`, and leaves the learner with the weights of the one to keep."""
        schedule = self.params.schedule
        torch.manual_seed(self.params.seed)
        learner, progress, next_save = new_learner(), Progress(), 0.0
        if self.checkpoint.exists():
            progress = self.checkpoint.restore(learner)
            log.info("Resuming from the checkpoint after epoch %d.", progress.epochs)
        while progress.epochs < epochs and progress.epochs - progress.kept_epoch < (schedule.patience or epochs):
            # Each epoch has its own seed, so a checkpoint needs no generator's state.
            rng = np.random.default_rng([self.params.seed, progress.epochs])
            torch.manual_seed(int(rng.integers(2**63)))
            batches = learner.batches(weights, rng)
            progress.losses["train"].append(train_batches(learner, batches, progress.epochs, schedule.max_epochs))
            if validation is not None:
                learner.network.eval()
                with torch.no_grad():
                    progress.losses["validation"].append(learner.validation_loss(validation))
            latest = {split: round(losses[-1], 5) for split, losses in progress.losses.items() if losses}
            if not all(map(math.isfinite, latest.values())):
                raise MscError(
                    f"The loss of epoch {progress.epochs} is {latest}: training diverged. Lower learning_rate."
                )
            if validation is None or schedule.patience is None:
                progress.kept_epoch = progress.epochs
            else:
                _keep_if_best(learner, progress)
            log.info("Epoch %d of at most %d, loss: %s", progress.epochs, epochs, latest)
            if (started := time.monotonic()) >= next_save:
                self.checkpoint.save(learner, progress)
                next_save = started + (time.monotonic() - started) * _TRAINING_PER_SAVING
        if progress.best_weights:
            learner.network.load_state_dict(progress.best_weights)
        learner.network.eval()
        return learner, progress


def train_batches(learner: Learner, batches: Sequence[NDArray[np.intp]], epoch: int, max_epochs: int) -> float:
    """Returns the mean loss."""
    learner.network.train()
    losses = []
    for number, batch in enumerate(batches):
        losses.append(learner.backward(batch, (epoch + number / len(batches)) / max_epochs).detach())
        for optimizer in learner.optimizers:
            optimizer.step()
            optimizer.zero_grad()
    return float(torch.stack(losses).mean())  # once an epoch, since reading a loss waits for a GPU


def _keep_if_best(learner: Learner, progress: Progress) -> None:
    *earlier, latest = progress.losses["validation"]
    if latest < min(earlier, default=math.inf):
        weights = learner.network.state_dict()
        progress.kept_epoch = progress.epochs
        progress.best_weights = {name: value.to("cpu", copy=True) for name, value in weights.items()}
