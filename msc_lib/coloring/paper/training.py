"""The paper's training: binary cross-entropy on each note's median, and AMSGrad."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import binary_cross_entropy_with_logits

from msc_lib.coloring.bags import Bags
from msc_lib.coloring.paper.network import PaperNetwork, to_device
from msc_lib.coloring.paper.shape import CHAPTER_COUNT, Layout
from msc_lib.coloring.params import ColorerParams
from msc_lib.text.words import Words

_FEWEST_BATCHES = 10  # in an epoch, or patience would run out on a small corpus before learning began
_WORDS_AT_ONCE = {"cpu": 20_000, "cuda": 1_000_000}  # counted with padding; a word takes about 4 kB


class PaperLearner:
    def __init__(self, bags: Bags, params: ColorerParams, device: torch.device, vectors: NDArray[np.float32]) -> None:
        """`vectors` are those of the first words of the bags, each of which is one note."""
        self._bags, self._params, self._device = bags, params, device
        self._vocabulary = bags.words.take(np.arange(len(vectors)))
        self._rows = self._rows_of(bags.words)
        self.network = PaperNetwork(vectors).to(device)
        # From a bias of zero, the GRUs spend hundreds of batches saturating to say that most chapters are absent.
        share = torch.tensor(bags.targets.mean())
        torch.nn.init.constant_(self.network.phrase_output.bias, float(share.logit(eps=0.01)))
        self.optimizers = [torch.optim.Adam(self.network.parameters(), params.learning_rate, amsgrad=True, fused=True)]
        self._embedding_gradient = torch.zeros_like(self.network.embedding)

    def batches(self, weights: NDArray[np.float64], rng: np.random.Generator) -> Sequence[NDArray[np.intp]]:
        size = self._params.batch_size
        count = min(self._params.batches_per_epoch, max(_FEWEST_BATCHES, -(-len(weights) // size)))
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
        return {"threshold": 0.5}

    def to_tensors(self) -> dict[str, NDArray[Any]]:
        weights = {name: value.cpu().numpy().copy() for name, value in self.network.state_dict().items()}
        return weights | {"vocabulary": self._vocabulary.to_tensor()}

    def _rows_of(self, words: Words) -> NDArray[np.int32]:
        return self._vocabulary.find(words) + 1

    def _losses(self, bags: Bags, rows: NDArray[np.int32], drawn: NDArray[np.intp]) -> Iterator[torch.Tensor]:
        """The mean loss of the drawn notes, in pieces of like length. A note that was drawn twice is run once."""
        notes, times = np.unique(drawn, return_counts=True)
        lengths = bags.bounds[notes + 1] - bags.bounds[notes]
        longest_first = np.argsort(-lengths, kind="stable")
        while len(longest_first):
            piece, longest_first = np.split(
                longest_first, [max(1, _WORDS_AT_ONCE[self._device.type] // lengths[longest_first[0]])]
            )
            chosen = notes[piece]
            logits = self.network(Layout.of(rows, bags.word, bags.bounds[chosen], bags.bounds[chosen + 1]))
            shares = times[piece, None] / (len(drawn) * CHAPTER_COUNT)
            targets, weights = (
                to_device(each.astype(np.float32), self._device) for each in (bags.targets[chosen], shares)
            )
            yield binary_cross_entropy_with_logits(logits, targets, weights, reduction="sum")
