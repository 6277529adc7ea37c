"""Checks CUDA against the CPU for both presets, and times both. It needs no corpora, and only the training core.

Exits with 1 if the devices disagree. With `--device cpu` it rehearses the same steps on a machine with no GPU.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from benchmarks.made_up_bags import made_up_bags, made_up_titles
from msc_lib.coloring.bags import Bags
from msc_lib.coloring.checkpoint import Checkpoint, Progress
from msc_lib.coloring.device import choose_device
from msc_lib.coloring.evidence.training import prepare_learner
from msc_lib.coloring.learner import Learner
from msc_lib.coloring.paper.shape import EMBEDDING
from msc_lib.coloring.paper.training import PaperLearner
from msc_lib.coloring.paper.vectors import WordVectors
from msc_lib.coloring.params import ColorerParams
from msc_lib.coloring.trainer import train_batches
from msc_lib.errors import MscError
from msc_lib.store.object_store import FolderStore
from msc_lib.text.compiled import CAN_COMPILE

TOLERANCES = (1e-4, 2e-2)  # loss and gradient: rounding can hand a median, and its gradient, to another phrase
EPOCHS = 3
CPU = torch.device("cpu")
NewLearner = Callable[[Bags, torch.device], Learner]


def paper_learner(bags: Bags, device: torch.device, **params: Any) -> Learner:
    vectors = np.random.default_rng(0).standard_normal((len(bags.words), EMBEDDING), np.float32)
    return PaperLearner(bags, ColorerParams(preset="paper", **params), device, WordVectors(bags.words, vectors))


def default_learner(bags: Bags, device: torch.device) -> Learner:
    return prepare_learner(bags, device, titles=made_up_titles())


def seeded(new_learner: NewLearner, bags: Bags, device: torch.device) -> Learner:
    torch.manual_seed(0)
    return new_learner(bags, device)


def train(learner: Learner, bags: Bags) -> tuple[float, list[float]]:
    """The best epoch's tokens a second, and each epoch's loss."""
    torch.manual_seed(0)
    rng, rates, losses = np.random.default_rng(0), [], []
    for epoch in range(EPOCHS):
        batches = learner.batches(np.ones(len(bags)), rng)
        started = time.perf_counter()
        losses.append(train_batches(learner, batches, epoch, EPOCHS))
        tokens = sum(np.diff(bags.bounds)[np.unique(batch)].sum() for batch in batches)
        rates.append(tokens / (time.perf_counter() - started))
    return max(rates), losses


def loss_and_gradient(learner: Learner, batch: np.ndarray) -> tuple[float, torch.Tensor]:
    """Dropout draws on the CPU's generator, whatever the device."""
    learner.network.train()
    torch.manual_seed(0)
    loss = float(learner.backward(batch, 0).detach())
    gradient = torch.cat([each.grad.to_dense().cpu().flatten() for each in learner.network.parameters()])
    learner.network.zero_grad()
    return loss, gradient


def disagreement(trained: Learner, other: Learner) -> tuple[float, float]:
    """Relative differences in loss and gradient, once `other` has loaded the checkpoint of `trained`."""
    with tempfile.TemporaryDirectory() as folder:
        checkpoint = Checkpoint(FolderStore(Path(folder)), "checkpoint")
        checkpoint.save(trained, Progress())
        checkpoint.restore(other)
    stored, loaded = trained.to_tensors(), other.to_tensors()
    if any(not np.array_equal(stored[name], loaded[name]) for name in stored):
        sys.exit("A model changed on its way to the other device.")
    (loss, gradient), (other_loss, other_gradient) = (
        loss_and_gradient(each, np.arange(32)) for each in (trained, other)
    )
    train_batches(other, [np.arange(32)], 0, EPOCHS)  # the optimizer's state must have moved too
    return abs(other_loss / loss - 1), float((other_gradient - gradient).norm() / gradient.norm())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--notes", type=int, default=4000, help="at least 32")
    arguments = parser.parse_args()
    try:
        device = choose_device(arguments.device)
    except MscError as error:
        sys.exit(str(error))
    name = torch.cuda.get_device_name() if device.type == "cuda" else "CPU"
    print(f"{name} beside one CPU core; torch {torch.__version__}, {'with' if CAN_COMPILE else 'without'} numba.\n")
    print("| Preset | CPU, tokens/s | Device, tokens/s | Last loss: CPU, device | Differences: loss, gradient |")
    print("|---|---|---|---|---|")
    bags, agreed = made_up_bags(arguments.notes, words=5 * arguments.notes), True
    for preset, new_learner in {"default": default_learner, "paper": paper_learner}.items():
        on = partial(seeded, new_learner, bags)
        learners = on(CPU), on(device)
        (cpu_rate, cpu_losses), (rate, losses) = (train(learner, bags) for learner in learners)
        worst = np.maximum(disagreement(learners[0], on(device)), disagreement(learners[1], on(CPU)))
        agreed &= bool((worst < TOLERANCES).all()) and losses[-1] < losses[0]
        print(
            f"| {preset} | {cpu_rate:,.0f} | {rate:,.0f} | {cpu_losses[-1]:.4f}, {losses[-1]:.4f} "
            f"| {worst[0]:.1e}, {worst[1]:.1e} |"
        )
    sys.exit(0 if agreed else f"The devices differ by more than {TOLERANCES}, or the loss did not fall.")


if __name__ == "__main__":
    main()
