"""The document stage: a text speaks for a chapter about as strongly as its best word does."""

import math

from torch import Tensor
from torch.nn.functional import hardtanh

from msc_lib.coloring.evidence.shape import CEILING, FLOOR


def pool(logits: Tensor, text: Tensor, texts: int, sharpness: float) -> Tensor:
    """The log-sum-exp of each text's tokens, for each chapter."""
    start = logits.new_full((texts, logits.shape[1]), math.exp(sharpness * FLOOR))
    return start.index_add(0, text, (hardtanh(logits, -CEILING, CEILING) * sharpness).exp()).log() / sharpness
