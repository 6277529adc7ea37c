"""The paper's network, on notes that lie one after another. A note's result does not depend on the others."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from msc_lib.coloring.paper.shape import CHAPTER_COUNT, EMBEDDING, PHRASE_UNITS, WINDOW, WORD_UNITS, Layout

_MOST_STEPS = 32_768  # cuDNN refuses a sequence of 65,536


def to_device(array: NDArray[Any], device: torch.device) -> Tensor:
    """A copy from pinned memory does not wait for the GPU to catch up."""
    tensor = torch.from_numpy(array)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor


def _grid(bounds: Tensor, longest: int) -> tuple[Tensor, Tensor]:
    """Steps x notes: each note's positions, its last one repeated, and which of them are past its end."""
    positions = bounds[:-1] + torch.arange(longest, device=bounds.device)[:, None]
    return positions.minimum(bounds[1:] - 1), positions >= bounds[1:]


class BiGRU(nn.Module):
    """Two one-way GRUs, so that padding can come last for both: it then reaches no state that is used.

    cuDNN also keeps its fastest kernels for padded input, and not for packed sequences.
    """

    def __init__(self, inputs: int, units: int) -> None:
        super().__init__()
        self.ahead, self.behind = nn.GRU(inputs, units), nn.GRU(inputs, units)

    def forward(self, inputs: Tensor, index: NDArray[np.int64], bounds: NDArray[np.int64]) -> Tensor:
        """Step `i` reads `inputs[index[i]]`, and `bounds` parts the steps into notes."""
        rows, edges = to_device(index, inputs.device), to_device(bounds, inputs.device)
        positions, _ = _grid(edges, int(np.diff(bounds).max()))
        steps = torch.arange(len(index), device=inputs.device)
        note = torch.searchsorted(edges, steps, right=True) - 1
        ahead = _run(self.ahead, inputs, rows[positions], steps - edges[note], note)
        mirrored = edges[:-1] + edges[1:] - 1 - positions
        behind = _run(self.behind, inputs, rows[mirrored], edges[note + 1] - 1 - steps, note)
        return torch.cat([ahead, behind], dim=1)


def _run(gru: nn.GRU, inputs: Tensor, rows: Tensor, step: Tensor, note: Tensor) -> Tensor:
    state, stretches = None, []
    for stretch in rows.split(_MOST_STEPS):
        states, state = gru(nn.functional.embedding(stretch, inputs), state)
        stretches.append(states)
    return torch.cat(stretches).flatten(0, 1).index_select(0, step * rows.shape[1] + note)


class PaperNetwork(nn.Module):
    def __init__(self, vectors: NDArray[np.float32]) -> None:
        super().__init__()
        self.embedding = nn.Parameter(torch.cat([torch.zeros(1, EMBEDDING), torch.tensor(vectors)]))
        self.word_gru = BiGRU(EMBEDDING, WORD_UNITS)
        self.word_output = nn.Linear(2 * WORD_UNITS, CHAPTER_COUNT)
        self.phrase_gru = BiGRU(WINDOW * CHAPTER_COUNT, PHRASE_UNITS)
        self.phrase_output = nn.Linear(2 * PHRASE_UNITS, CHAPTER_COUNT)

    def phrases(self, layout: Layout) -> Tensor:
        """The logits of each phrase."""
        if self.embedding.is_cuda:
            vectors: Tensor = self.embedding
            index = layout.rows.astype(np.int64)
        else:  # a gradient for the whole vocabulary would take a CPU longer than the GRUs do
            rows, index = np.unique(layout.rows, return_inverse=True)
            vectors = nn.functional.embedding(torch.from_numpy(rows), self.embedding, sparse=True)
        words = self.word_output(self.word_gru(vectors, index, layout.bounds)).sigmoid()
        windows = torch.cat([words[shift : len(words) - WINDOW + 1 + shift] for shift in range(WINDOW)], dim=1)
        logits: Tensor = self.phrase_output(self.phrase_gru(windows, layout.phrase_start, layout.phrase_bounds))
        return logits

    def forward(self, layout: Layout) -> Tensor:
        """The logits of each note. The sigmoid keeps order, so the median logit is the median probability's."""
        logits, bounds = self.phrases(layout), layout.phrase_bounds
        edges = to_device(bounds, logits.device)
        positions, past_end = _grid(edges, int(np.diff(bounds).max()))
        steps = logits.detach()[positions].masked_fill(past_end[:, :, None], torch.nan).nanmedian(dim=0).indices
        return logits.gather(0, steps + edges[:-1, None])
