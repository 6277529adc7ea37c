"""The compiled GRU steps as a torch operation."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import linear, pad

from msc_lib.coloring.paper.kernels import SAVED, Indices, backward_kernel, forward_kernel
from msc_lib.coloring.simd import pad_rows, padded


def compiled_gru(directions: list[torch.nn.GRU], inputs: Tensor, index: Indices, bounds: Indices) -> Tensor:
    """Each distinct input goes through the input weights once, however many steps read it."""
    weight_in, weight, bias_in, bias = map(torch.stack, zip(*(gru.all_weights[0] for gru in directions), strict=True))
    room = padded(bias.shape[1]) - bias.shape[1]
    gates = linear(inputs, pad(weight_in, (0, 0, 0, room)).flatten(0, 1), pad(bias_in, (0, room)).flatten())
    states: Tensor = _Recurrence.apply(gates, weight, bias, index, bounds)  # type: ignore[no-untyped-call]
    return states


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, gates: Tensor, weight: Tensor, bias: Tensor, index: Indices, bounds: Indices) -> Tensor:
        units, weights = weight.shape[2], weight.detach().numpy()
        states = np.empty((len(index), 2 * units), np.float32)
        saved = np.empty((len(index) * any(context.needs_input_grad), 2, SAVED, units), np.float32)
        recurrent = pad_rows(weights.transpose(0, 2, 1)).ravel(), pad_rows(bias.detach().numpy()).ravel()
        forward_kernel(units)(gates.detach().numpy().ravel(), index, bounds, *recurrent, states.ravel(), saved.ravel())
        context.kept = gates.shape, weights, index, bounds, states, saved
        return torch.from_numpy(states)

    @staticmethod
    def backward(context: Any, d_states: Tensor) -> tuple[Tensor | None, ...]:
        shape, weights, index, bounds, states, saved = context.kept
        units, d_gates = weights.shape[2], torch.zeros(shape)
        d_sums, before = torch.empty(2, len(index), 3 * units), torch.empty(2, len(index), units + 1)
        given = (pad_rows(weights).ravel(), states.ravel(), saved.ravel())
        written = (each.numpy().ravel() for each in (d_gates, d_sums, before))
        backward_kernel(units)(d_states.numpy().ravel(), index, bounds, *given, *written)
        d_weight = (before.mT @ d_sums).mT
        return d_gates, d_weight[:, :, :-1], d_weight[:, :, -1], None, None
