"""The paper's network, on notes that lie one after another. A note's result does not depend on the others."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from msc_lib.coloring.paper.shape import CHAPTER_COUNT, EMBEDDING, PHRASE_UNITS, WINDOW, WORD_UNITS, Layout

_GATES = 3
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
        mirrored = edges[:-1] + edges[1:] - 1 - positions
        grids = rows[positions], rows[mirrored]
        if inputs.is_cuda:
            ahead, behind = _run(self.ahead, inputs, grids[0]), _run(self.behind, inputs, grids[1])
        else:
            ahead, behind = self._run_as_one(inputs, grids)
        places = (step * positions.shape[1] + note for step in (steps - edges[note], edges[note + 1] - 1 - steps))
        return torch.cat([each.index_select(0, at) for each, at in zip((ahead, behind), places, strict=True)], dim=1)

    def _run_as_one(self, inputs: Tensor, grids: tuple[Tensor, Tensor]) -> tuple[Tensor, ...]:
        """A CPU's time goes to the number of steps, so both ways run side by side in one GRU of twice the width."""
        ways, units = (self.ahead, self.behind), self.ahead.hidden_size
        given = [
            nn.functional.embedding(
                grid, nn.functional.linear(inputs, way.get_parameter("weight_ih_l0"), way.get_parameter("bias_ih_l0"))
            ).unflatten(2, (_GATES, -1))
            for way, grid in zip(ways, grids, strict=True)
        ]
        recurrent, biases = (
            [way.get_parameter(name).chunk(_GATES) for way in ways] for name in ("weight_hh_l0", "bias_hh_l0")
        )
        width = 2 * _GATES * units
        weights = {
            "weight_ih_l0": torch.eye(width),  # the inputs' weights are applied above, once for each distinct word
            "bias_ih_l0": torch.zeros(width),
            "weight_hh_l0": torch.cat([torch.block_diag(*gate) for gate in zip(*recurrent, strict=True)]),
            "bias_hh_l0": torch.cat([torch.cat(gate) for gate in zip(*biases, strict=True)]),
        }
        both = nn.GRU(width, 2 * units, device="meta")
        states: Tensor = torch.func.functional_call(both, weights, torch.cat(given, dim=3).flatten(2))[0]
        return states.flatten(0, 1).chunk(2, dim=1)


def _run(gru: nn.GRU, inputs: Tensor, rows: Tensor) -> Tensor:
    state, stretches = None, []
    for stretch in rows.split(_MOST_STEPS):
        states, state = gru(nn.functional.embedding(stretch, inputs), state)
        stretches.append(states)
    return torch.cat(stretches).flatten(0, 1)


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
