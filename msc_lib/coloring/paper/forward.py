"""The network's forward pass without torch, for serving."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from msc_lib.coloring.linear import Floats, linear, sigmoid
from msc_lib.coloring.paper.shape import CHAPTER_COUNT, WINDOW, Layout
from msc_lib.text.compiled import compiled

_ONE, _TWO = np.float32(1), np.float32(2)  # plain numbers would make numba compute in double precision


class ForwardPass:
    def __init__(self, tensors: Mapping[str, NDArray[Any]]) -> None:
        self._words, self._phrases = _Stage(tensors, "word"), _Stage(tensors, "phrase")
        self._word_gates = self._words.input_gates(tensors["embedding"])

    def __call__(self, layout: Layout) -> Floats:
        """The probabilities of each phrase."""
        words = self._words(self._word_gates, layout.rows.astype(np.int64), layout.bounds)
        windows = sliding_window_view(words.ravel(), WINDOW * CHAPTER_COUNT)[::CHAPTER_COUNT].copy()
        return self._phrases(self._phrases.input_gates(windows), layout.phrase_start, layout.phrase_bounds)


class _Stage:
    """A BiGRU, and the linear layer and sigmoid after it."""

    def __init__(self, tensors: Mapping[str, NDArray[Any]], name: str) -> None:
        def both_directions(part: str) -> list[Floats]:
            return [tensors[f"{name}_gru.{direction}.{part}_l0"].T.copy() for direction in ("ahead", "behind")]

        self._input = np.hstack(both_directions("weight_ih")), np.hstack(both_directions("bias_ih"))
        self._recurrent = np.stack(both_directions("weight_hh")), np.stack(both_directions("bias_hh"))
        self._output = tensors[f"{name}_output.weight"].T.copy(), tensors[f"{name}_output.bias"]

    def input_gates(self, inputs: Floats) -> Floats:
        """Inputs x directions x gates: the part of the gates that does not depend on the state."""
        return linear(inputs, *self._input).reshape(len(inputs), 2, -1)

    def __call__(self, input_gates: Floats, index: NDArray[np.int64], bounds: NDArray[np.int64]) -> Floats:
        states = _run_bigru(input_gates, index, bounds, *self._recurrent)
        return sigmoid(linear(states.reshape(len(index), -1), *self._output))


@compiled(fastmath={"contract"}, error_model="numpy")
def _run_bigru(
    input_gates: Floats, index: NDArray[np.int64], bounds: NDArray[np.int64], weight: Floats, bias: Floats
) -> Floats:
    """Steps x directions x units. Step `i` reads `input_gates[index[i]]`, and `bounds` parts the steps into notes.

    The gates are in torch's order: reset, update, new.
    """
    units = weight.shape[1]
    states = np.empty((len(index), 2, units), np.float32)
    state, gates = np.empty(units, np.float32), np.empty(3 * units, np.float32)
    for note in range(len(bounds) - 1):
        for direction in range(2):
            state[:] = 0
            for step in range(bounds[note + 1] - bounds[note]):
                at = bounds[note + 1] - 1 - step if direction else bounds[note] + step
                given = input_gates[index[at], direction]
                for gate in range(len(gates)):
                    gates[gate] = bias[direction, gate]
                for unit in range(units):
                    value = state[unit]
                    for gate in range(len(gates)):
                        gates[gate] += value * weight[direction, unit, gate]
                for gate in range(2 * units):
                    gates[gate] = _ONE / (_ONE + np.exp(-given[gate] - gates[gate]))
                for unit in range(units):
                    total = given[2 * units + unit] + gates[unit] * gates[2 * units + unit]
                    new = _TWO / (_ONE + np.exp(-_TWO * total)) - _ONE  # tanh, which libm computes more slowly
                    state[unit] = new + gates[units + unit] * (state[unit] - new)
                    states[at, direction, unit] = state[unit]
    return states
