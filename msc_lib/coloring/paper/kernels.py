"""The GRU's steps over notes of unequal length, compiled for the CPU, where torch spends its time between steps.

Each kernel is compiled for one size and takes flat arrays. Rows of weights and of gates are padded by `pad_rows`.
A direction's gates are in torch's order: reset, update, new.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.simd import OPTIONS, Floats, affine, padded, sigmoid, tanh
from msc_lib.text.compiled import njit

Indices = NDArray[np.int64]
Kernel = Callable[..., None]
SAVED = 5  # for each unit and step: the three gates, the new gate's recurrent part, and the state before
_ONE = np.float32(1)


def _compile(function: Kernel, *sizes: int) -> Kernel:
    # Numba links and caches by name, so each size needs its own.
    function.__qualname__ = "_".join([function.__name__, *map(str, sizes)])
    return njit(**OPTIONS)(function)


@cache
def linear_kernel(stride: int, inputs: int, outputs: int) -> Kernel:
    """Row `i` comes from `inputs` values that start at `i * stride`, so rows can be sliding windows.

    Each row is written padded, over the start of the next: `result` needs that much room at its end.
    """
    width = padded(outputs)

    def linear(rows: int, values: Floats, weight: Floats, bias: Floats, result: Floats) -> None:
        for row in range(rows):
            affine(inputs, width, values[row * stride :], weight, bias, result[row * outputs :])

    return _compile(linear, stride, inputs, outputs)


@njit(**OPTIONS)
def squash(values: Floats) -> None:
    for at in range(len(values)):
        values[at] = sigmoid(values[at])


@cache
def forward_kernel(units: int) -> Kernel:
    """Step `i` reads row `index[i]` of `inputs`: both directions' gates before the recurrence. `saved` may be empty."""
    gates, two = padded(3 * units), padded(2 * units)

    def forward(
        inputs: Floats, index: Indices, bounds: Indices, weight: Floats, bias: Floats, states: Floats, saved: Floats
    ) -> None:
        hidden, sums = np.empty(2 * units, np.float32), np.empty(2 * gates, np.float32)
        opened, new = np.empty(2 * two, np.float32), np.zeros(two, np.float32)
        for note in range(len(bounds) - 1):
            hidden[:] = 0
            for step in range(bounds[note + 1] - bounds[note]):
                # The two directions go in step, to fill the registers.
                places = (2 * (bounds[note] + step), 2 * (bounds[note + 1] - 1 - step) + 1)
                given = (inputs[2 * index[places[0] // 2] * gates :], inputs[(2 * index[places[1] // 2] + 1) * gates :])
                for way in range(2):
                    own = way * gates
                    affine(units, gates, hidden[way * units :], weight[own * units :], bias[own:], sums[own:])
                    for gate in range(two):
                        opened[way * two + gate] = given[way][gate] + sums[own + gate]
                for gate in range(2 * two):
                    opened[gate] = sigmoid(opened[gate])
                for way in range(2):
                    for unit in range(units):
                        recurrent = sums[way * gates + 2 * units + unit]
                        new[way * units + unit] = given[way][2 * units + unit] + opened[way * two + unit] * recurrent
                for unit in range(two):
                    new[unit] = tanh(new[unit])
                for way in range(2):
                    state = states[places[way] * units :]
                    if len(saved):
                        kept = saved[places[way] * units * SAVED :]
                        for unit in range(units):
                            kept[unit], kept[units + unit] = opened[way * two + unit], opened[way * two + units + unit]
                            kept[2 * units + unit] = new[way * units + unit]
                            kept[3 * units + unit] = sums[way * gates + 2 * units + unit]
                            kept[4 * units + unit] = hidden[way * units + unit]
                    for unit in range(units):
                        own = way * units + unit
                        hidden[own] = state[unit] = new[own] + opened[way * two + units + unit] * (
                            hidden[own] - new[own]
                        )

    return _compile(forward, units)


@cache
def backward_kernel(units: int) -> Kernel:
    """From the states' gradient, adds to that of `inputs` and writes that of each step's recurrent sums."""
    gates, three, one = padded(3 * units), 3 * units, padded(units)

    def backward(
        d_states: Floats,
        index: Indices,
        bounds: Indices,
        weight: Floats,
        saved: Floats,
        d_inputs: Floats,
        d_sums: Floats,
    ) -> None:
        carried, d_gates = np.empty(2 * one, np.float32), np.empty(4 * units, np.float32)
        for note in range(len(bounds) - 1):
            carried[:] = 0
            for step in range(bounds[note + 1] - bounds[note]):
                for way in range(2):
                    at = bounds[note] + step if way else bounds[note + 1] - 1 - step
                    kept, d_state = saved[(2 * at + way) * units * SAVED :], d_states[(2 * at + way) * units :]
                    d_input, d_sum = d_inputs[(2 * index[at] + way) * gates :], d_sums[(2 * at + way) * three :]
                    for unit in range(units):
                        reset, update, new = kept[unit], kept[units + unit], kept[2 * units + unit]
                        d_hidden = carried[way * one + unit] + d_state[unit]
                        d_new = d_hidden * (_ONE - update) * (_ONE - new * new)
                        d_gates[unit] = d_new * kept[3 * units + unit] * reset * (_ONE - reset)
                        d_gates[units + unit] = d_hidden * (kept[4 * units + unit] - new) * update * (_ONE - update)
                        d_gates[2 * units + unit], d_gates[three + unit] = d_new * reset, d_new
                        carried[way * one + unit] = d_hidden * update
                    affine(three, one, d_gates, weight[way * three * one :], carried[way * one :], carried[way * one :])
                    for gate in range(three):
                        d_sum[gate] = d_gates[gate]
                    for gate in range(2 * units):
                        d_input[gate] += d_gates[gate]
                    for unit in range(units):
                        d_input[2 * units + unit] += d_gates[three + unit]

    return _compile(backward, units)
