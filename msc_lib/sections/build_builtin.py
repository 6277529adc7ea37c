"""Rebuilds the built-in labeler's weights: `python -m msc_lib.sections.build_builtin`.

It learns from the header table, the cues and the example notes alone. Run it after changing any of them.
"""

import gzip

import numpy as np

from msc_lib.models.files import WEIGHTS_FILE, Model
from msc_lib.sections.linear_training import train_linear
from msc_lib.sections.serving import BUILTIN_WEIGHTS
from msc_lib.sections.table import HeaderTable

WEIGHT_STEP = 1 / 32  # in log-odds; rounded weights compress well


def train_builtin() -> Model:
    model = train_linear(HeaderTable.shipped(), None, seed=0)
    rounded = {
        name: np.round(tensor / WEIGHT_STEP) * WEIGHT_STEP + 0  # adding 0 turns -0.0 into 0.0
        for name, tensor in model.tensors.items()
        if tensor.dtype == np.float16
    }
    return Model(model.config, model.tensors | rounded)


if __name__ == "__main__":
    BUILTIN_WEIGHTS.write_bytes(gzip.compress(train_builtin().to_files()[WEIGHTS_FILE], mtime=0))
