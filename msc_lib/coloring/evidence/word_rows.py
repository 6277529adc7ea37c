"""The trainable half of the word stage: a word is the sum of its subwords' rows."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import embedding_bag

from msc_lib.coloring.evidence.shape import CHAPTER_COUNT
from msc_lib.coloring.evidence.table import Table
from msc_lib.coloring.subwords import Subwords
from msc_lib.text.numbering import intern
from msc_lib.text.ragged import spread

_SHARED_WEIGHT = 0.5
_DAMPING = 0.02  # keeps a subword's first, faint gradients from moving it a whole step


class WordRows(nn.Module):
    """Gives evidence for each chapter, then `extra` more numbers.

    One more column adds to every chapter, so that "-itis" can learn to mean a disease of whichever organ.
    """

    def __init__(self, subwords: Subwords, extra: int, dropout: float) -> None:
        super().__init__()
        self.row, first = intern(subwords.keys)
        self.keys, self.bounds, self.dropout = subwords.keys[first], subwords.bounds, dropout
        self.weight = nn.Parameter(torch.zeros(len(first), 1 + CHAPTER_COUNT + extra))

    def forward(self, words: NDArray[np.integer], skipped: NDArray[np.bool_] | bool = False) -> Tensor:
        """The `skipped` words get zeros, and cost nothing."""
        starts, sizes = self.bounds[words], self.bounds[words + 1] - self.bounds[words]
        positions, bounds = spread(starts, starts + np.where(skipped, 0, sizes))
        scale = 1 / np.sqrt(sizes, dtype=np.float32)
        if self.training:
            kept = np.flatnonzero(torch.rand(len(positions)).numpy() >= self.dropout)
            positions, bounds, scale = positions[kept], np.searchsorted(kept, bounds), scale / (1 - self.dropout)
        rows, offsets, scales = (
            torch.as_tensor(array, device=self.weight.device)
            for array in (self.row[positions].astype(np.int64), bounds[:-1], scale)
        )
        return _share(embedding_bag(rows, self.weight, offsets, mode="sum", sparse=True) * scales[:, None])

    def to_table(self) -> Table:
        return Table.of(self.keys, _share(self.weight.detach()).cpu().numpy())


class RowAdagrad(torch.optim.Optimizer):
    """Adagrad, which takes long steps for rare subwords. torch's own is several times slower on sparse rows."""

    def __init__(self, rows: WordRows, learning_rate: float) -> None:
        super().__init__([rows.weight], {"lr": learning_rate})
        self._weight = rows.weight
        self.state[rows.weight]["squares"] = torch.zeros_like(rows.weight)

    def step(self, closure: None = None) -> None:  # type: ignore[override]
        if self._weight.grad is None:
            return
        (rows, values), squares = _coalesce(self._weight.grad), self.state[self._weight]["squares"]
        summed = squares.index_select(0, rows).addcmul_(values, values)
        squares.index_copy_(0, rows, summed)
        weight, scale = self._weight.detach(), summed.sqrt_().add_(_DAMPING)
        weight.index_copy_(
            0, rows, weight.index_select(0, rows).addcdiv_(values, scale, value=-self.param_groups[0]["lr"])
        )


def _coalesce(gradient: Tensor) -> tuple[Tensor, Tensor]:
    """The distinct rows and their sums. `Tensor.coalesce` takes ten times as long, mostly to sort."""
    rows = gradient._indices()[0].cpu().numpy()
    order = np.argsort(rows)
    starts = np.flatnonzero(np.diff(rows[order], prepend=-1))
    distinct, entries, offsets = (
        torch.as_tensor(array, device=gradient.device) for array in (rows[order[starts]], order, starts)
    )
    return distinct, embedding_bag(entries, gradient._values(), offsets, mode="sum")


def _share(rows: Tensor) -> Tensor:
    shared, evidence, extra = rows.split([1, CHAPTER_COUNT, rows.shape[1] - 1 - CHAPTER_COUNT], dim=1)
    return torch.cat([evidence + _SHARED_WEIGHT * shared, extra], dim=1)
