"""The GRU's steps over notes of unequal length, compiled for the CPU, where torch spends its time between steps.

Each kernel is compiled for one size and takes flat arrays. Rows of weights and of gates are padded by `pad_rows`.
A direction's gates are in torch's order: reset, update, new.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.paper.lanes import load, store
from msc_lib.coloring.simd import OPTIONS, Floats, affine, padded, sigmoid, tanh
from msc_lib.text.compiled import njit

Indices = NDArray[np.int64]
Kernel = Callable[..., None]
SAVED = 4  # for each unit and step: the three gates, and the new gate's recurrent part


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
    gates, two, three = padded(3 * units), 2 * units, 3 * units
    padded_two, padded_four = padded(two), padded(2 * two)

    def forward(
        inputs: Floats, index: Indices, bounds: Indices, weight: Floats, bias: Floats, states: Floats, saved: Floats
    ) -> None:
        hidden, sums = np.empty(2 * units, np.float32), np.empty(2 * gates, np.float32)
        opened, new = np.zeros(padded_four, np.float32), np.zeros(padded_two, np.float32)
        for note in range(len(bounds) - 1):
            hidden[:] = 0
            for step in range(bounds[note + 1] - bounds[note]):
                # The two directions go in step, to fill the registers.
                places = (bounds[note] + step, bounds[note + 1] - 1 - step)
                given = (2 * index[places[0]] * gates, (2 * index[places[1]] + 1) * gates)
                for way in range(2):
                    own = way * gates
                    affine(units, gates, hidden[way * units :], weight[own * units :], bias[own:], sums[own:])
                    store(opened, way * two, load(inputs, given[way], two) + load(sums, own, two))
                for gate in range(padded_four):
                    opened[gate] = sigmoid(opened[gate])
                for way in range(2):
                    reset, recurrent = load(opened, way * two, units), load(sums, way * gates + two, units)
                    store(new, way * units, load(inputs, given[way] + two, units) + reset * recurrent)
                for unit in range(padded_two):
                    new[unit] = tanh(new[unit])
                for way in range(2):
                    place, fresh = (2 * places[way] + way) * units, load(new, way * units, units)
                    state = fresh + load(opened, way * two + units, units) * (load(hidden, way * units, units) - fresh)
                    store(hidden, way * units, state)
                    store(states, place, state)
                    if len(saved):
                        store(saved, place * SAVED, load(opened, way * two, two))
                        store(saved, place * SAVED + two, fresh)
                        store(saved, place * SAVED + three, load(sums, way * gates + two, units))

    return _compile(forward, units)


@cache
def backward_kernel(units: int) -> Kernel:
    """From the states' gradient, adds to that of `inputs`, and writes that of each step's recurrent sums.

    It also writes the state that each sum was made of, and a 1 for its bias, for which `before` has a last column.
    """
    gates, two, three, one = padded(3 * units), 2 * units, 3 * units, padded(units)

    def backward(
        d_states: Floats,
        index: Indices,
        bounds: Indices,
        weight: Floats,
        states: Floats,
        saved: Floats,
        d_inputs: Floats,
        d_sums: Floats,
        before: Floats,
    ) -> None:
        carried, ones = np.empty(2 * one, np.float32), np.ones(units, np.float32)
        whole = load(ones, 0, units)
        for note in range(len(bounds) - 1):
            carried[:] = 0
            length = bounds[note + 1] - bounds[note]
            for step in range(length):
                for way in range(2):
                    at = bounds[note] + step if way else bounds[note + 1] - 1 - step
                    place, row, own = (2 * at + way) * units, way * len(index) + at, way * one
                    reset, update = load(saved, place * SAVED, units), load(saved, place * SAVED + units, units)
                    new, recurrent = load(saved, place * SAVED + two, units), load(saved, place * SAVED + three, units)
                    last = load(states, place + (two if way else -two), units) if step < length - 1 else whole - whole
                    d_hidden = load(carried, own, units) + load(d_states, place, units)
                    d_new = d_hidden * ((whole - update) * (whole - new * new))
                    d_reset = d_new * (recurrent * reset * (whole - reset))
                    d_update = d_hidden * ((last - new) * update * (whole - update))
                    store(d_sums, row * three, d_reset)
                    store(d_sums, row * three + units, d_update)
                    store(d_sums, row * three + two, d_new * reset)
                    store(before, row * (units + 1), last)
                    before[row * (units + 1) + units] = 1
                    store(carried, own, d_hidden * update)
                    affine(three, one, d_sums[row * three :], weight[own * three :], carried[own:], carried[own:])
                    given = (2 * index[at] + way) * gates
                    store(d_inputs, given, load(d_inputs, given, units) + d_reset)
                    store(d_inputs, given + units, load(d_inputs, given + units, units) + d_update)
                    store(d_inputs, given + two, load(d_inputs, given + two, units) + d_new)

    return _compile(backward, units)
