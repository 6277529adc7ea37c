"""The paper's training: binary cross-entropy on each note's median, and AMSGrad."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import binary_cross_entropy_with_logits

from msc_lib.coloring.bags import Bags
from msc_lib.coloring.evidence.calibration import Scale, fit_scale
from msc_lib.coloring.paper.first_weights import set_first_weights
from msc_lib.coloring.paper.network import PaperNetwork, to_device
from msc_lib.coloring.paper.shape import CHAPTER_COUNT, Layout
from msc_lib.coloring.paper.vectors import WordVectors
from msc_lib.coloring.params import ColorerParams
from msc_lib.coloring.settings import CURRENT
from msc_lib.text.words import Words

_FEWEST_BATCHES = 10  # in an epoch, or patience would run out on a small corpus before learning began
_WORDS_AT_ONCE = {"cpu": 20_000, "cuda": 1_000_000}  # counted with padding; a word takes about 4 kB
_THRESHOLD = 0.5  # from which a phrase votes for a chapter
# With `calibrate`, a note's logit is this slope times its median, plus the chapter's log-odds of being billed, plus the
# margin. So a phrase need not say how common a chapter is, and a note can have a chapter that few phrases vote for.
_SLOPE, _MARGIN = 2.0, 1.5


class PaperLearner:
    def __init__(self, bags: Bags, params: ColorerParams, device: torch.device, vectors: WordVectors) -> None:
        """Each bag is one note."""
        self._bags, self._params, self._device = bags, params, device
        self._vocabulary = vectors.words
        self._rows = self._rows_of(bags.words)
        self.network = PaperNetwork(vectors.values)
        if params.word_lists:
            set_first_weights(self.network)
        self.network.to(device)
        self._slope, self._offsets = 1.0, torch.zeros(CHAPTER_COUNT, device=device)
        if params.calibrate:
            shares = torch.tensor(bags.targets.mean(axis=0), dtype=torch.float32, device=device)
            self._slope, self._offsets = _SLOPE, shares.logit(eps=0.01) + _MARGIN
        self.optimizers = [torch.optim.Adam(self.network.parameters(), params.learning_rate, amsgrad=True, fused=True)]
        self._embedding_gradient = torch.zeros_like(self.network.embedding)

    def batches(self, weights: NDArray[np.float64], rng: np.random.Generator) -> Sequence[NDArray[np.intp]]:
        size = min(self._params.batch_size, -(-len(weights) // _FEWEST_BATCHES))
        count = min(self._params.batches_per_epoch, -(-len(weights) // size))
        return list(rng.choice(len(weights), (count, size), p=weights / weights.sum()))

    def backward(self, batch: NDArray[np.intp], progress: float) -> torch.Tensor:
        # Each piece adds its few rows to one dense gradient, which is kept because fresh memory is slow.
        self.network.embedding.grad = self._embedding_gradient.zero_()
        losses = []
        for loss in self._losses(self._bags, self._rows, batch):
            loss.backward()
            losses.append(loss.detach())
        return torch.stack(losses).sum()

    def validation_loss(self, validation: Bags) -> float:
        losses = self._losses(validation, self._rows_of(validation.words), np.arange(len(validation)))
        return float(torch.stack(list(losses)).sum())

    def calibrate(self, validation: Bags) -> dict[str, Any]:
        if not self._params.calibrate:
            return {"threshold": _THRESHOLD}
        logits, settings = np.empty(validation.targets.shape), CURRENT.calibration
        for notes, piece in self._logits(validation, self._rows_of(validation.words), np.arange(len(validation))):
            logits[notes] = piece.detach().cpu().numpy()
        chapters, billed = np.indices(logits.shape)[1].ravel(), validation.targets.ravel().astype(np.float32)
        limits = settings.lowest_note_cutoff, settings.highest_note_cutoff
        fitted, _ = fit_scale(logits.ravel(), chapters, billed, limits, settings)
        # Serving goes from the median to the fitted probability in one step.
        offsets = self._offsets.cpu().numpy()
        scale = Scale(
            slope=fitted.slope * self._slope,
            offsets=(fitted.slope * offsets + fitted.offsets).tolist(),
            cutoffs=((fitted.cutoffs - offsets) / self._slope).tolist(),
        )
        return {"threshold": _THRESHOLD, "note_scale": asdict(scale)}

    def to_tensors(self) -> dict[str, NDArray[Any]]:
        weights = {name: value.cpu().numpy().copy() for name, value in self.network.state_dict().items()}
        return weights | {"vocabulary": self._vocabulary.to_tensor()}

    def _rows_of(self, words: Words) -> NDArray[np.int32]:
        return self._vocabulary.find(words) + 1

    def _losses(self, bags: Bags, rows: NDArray[np.int32], drawn: NDArray[np.intp]) -> Iterator[torch.Tensor]:
        """The mean loss of the drawn notes, in pieces. A note that was drawn twice is run once."""
        distinct, times = np.unique(drawn, return_counts=True)
        for notes, logits in self._logits(bags, rows, distinct):
            shares = times[np.searchsorted(distinct, notes), None] / (len(drawn) * CHAPTER_COUNT)
            targets, weights = (
                to_device(each.astype(np.float32), self._device) for each in (bags.targets[notes], shares)
            )
            yield binary_cross_entropy_with_logits(logits, targets, weights, reduction="sum")

    def _logits(
        self, bags: Bags, rows: NDArray[np.int32], notes: NDArray[np.intp]
    ) -> Iterator[tuple[NDArray[np.intp], torch.Tensor]]:
        """The notes in pieces of like length, each with its logits."""
        starts, ends = bags.bounds[:-1], bags.bounds[1:]
        waiting = notes[np.argsort(starts[notes] - ends[notes], kind="stable")]
        while len(waiting):
            longest = ends[waiting[0]] - starts[waiting[0]]
            piece, waiting = np.split(waiting, [max(1, _WORDS_AT_ONCE[self._device.type] // longest)])
            medians = self.network(Layout.of(rows, bags.word, starts[piece], ends[piece]))
            yield piece, self._slope * medians + self._offsets
