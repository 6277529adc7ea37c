"""The network's forward pass without torch, for serving."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.paper.kernels import Indices, forward_kernel, linear_kernel, squash
from msc_lib.coloring.paper.shape import Layout
from msc_lib.coloring.simd import Floats, pad_rows, padded

_NOTHING_SAVED = np.empty(0, np.float32)


class _Linear:
    def __init__(self, weight: Floats, bias: Floats) -> None:
        self._outputs, self._inputs = weight.shape
        self._weights = pad_rows(weight.T).ravel(), pad_rows(bias)

    def __call__(self, values: Floats) -> Floats:
        """Where the rows of `values` are narrower than the layer's input, it slides over them."""
        stride = values.shape[1]
        rows = len(values) - self._inputs // stride + 1
        result = np.empty(rows * self._outputs + padded(self._outputs), np.float32)
        linear_kernel(stride, self._inputs, self._outputs)(rows, values.ravel(), *self._weights, result)
        return result[: rows * self._outputs].reshape(rows, self._outputs)


class _Stage:
    """A BiGRU and the linear layer after it."""

    def __init__(self, tensors: Mapping[str, NDArray[Any]], name: str) -> None:
        def both(part: str) -> Floats:
            return pad_rows(np.stack([tensors[f"{name}_gru.{way}.{part}_l0"].T for way in ("ahead", "behind")]))

        self.gates = _Linear(np.concatenate(both("weight_ih"), axis=1).T, both("bias_ih").ravel())
        self._units = both("weight_hh").shape[1]
        self._recurrent = both("weight_hh").ravel(), both("bias_hh").ravel()
        self._output = _Linear(tensors[f"{name}_output.weight"], tensors[f"{name}_output.bias"])

    def __call__(self, gates: Floats, index: Indices, bounds: Indices) -> Floats:
        states = np.empty((len(index), 2 * self._units), np.float32)
        forward_kernel(self._units)(gates.ravel(), index, bounds, *self._recurrent, states.ravel(), _NOTHING_SAVED)
        probabilities = self._output(states)
        squash(probabilities.ravel())
        return probabilities


class ForwardPass:
    def __init__(self, tensors: Mapping[str, NDArray[Any]]) -> None:
        self._words, self._phrases = _Stage(tensors, "word"), _Stage(tensors, "phrase")
        self._word_gates = self._words.gates(tensors["embedding"])

    def __call__(self, layout: Layout) -> Floats:
        """The probabilities of each phrase."""
        words = self._words(self._word_gates, layout.rows.astype(np.int64), layout.bounds)
        return self._phrases(self._phrases.gates(words), layout.phrase_start, layout.phrase_bounds)
