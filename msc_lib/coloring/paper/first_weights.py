"""First weights with which the network already reads the evidence that word_lists.py puts in the vectors.

A chapter reaches the median only if half of a note's phrases carry it, yet a note may name it once. With torch's random
weights a GRU forgets a word within a few steps, and learns the training notes by heart before it learns to remember.
So here each chapter starts with one unit in each layer. Training is free to change every weight.
"""

import torch

from msc_lib.coloring.paper.network import PaperNetwork
from msc_lib.coloring.paper.shape import CHAPTER_COUNT, PHRASE_UNITS, WINDOW, WORD_UNITS

FULL_EVIDENCE = 4.0  # what a vector holds for a word that surely names the chapter
_RANDOM_SHARE = 0.1  # of torch's own weights is kept, so that the spare units differ and can learn
# The logit of the share of its state that a word unit keeps at each step:
_KEEPING = 5.0  # at rest, which remembers for about 150 words
_KEEPING_AT_EVIDENCE = -9.0  # added at full evidence, which replaces the state
_KEEPING_WHEN_HIGH = -4.0  # added at a full state: it fades fast at first, so the nearest diagnosis colors a phrase


@torch.no_grad()
def set_first_weights(network: PaperNetwork) -> None:
    for name, weight in network.named_parameters():
        if name != "embedding":
            weight.mul_(_RANDOM_SHARE)
    chapter = torch.arange(CHAPTER_COUNT)

    # A word unit jumps at its chapter's evidence, and then fades. A GRU's rows are its gates: reset, update and new.
    update, new = WORD_UNITS + chapter, 2 * WORD_UNITS + chapter
    for side, gru in enumerate((network.word_gru.ahead, network.word_gru.behind)):
        gru.get_parameter("bias_ih_l0")[WORD_UNITS : 2 * WORD_UNITS] += _KEEPING
        gru.get_parameter("weight_ih_l0")[update, chapter] += _KEEPING_AT_EVIDENCE / FULL_EVIDENCE
        gru.get_parameter("weight_hh_l0")[update, chapter] += _KEEPING_WHEN_HIGH
        gru.get_parameter("weight_ih_l0")[new, chapter] += 2 / FULL_EVIDENCE
        network.word_output.weight[chapter, side * WORD_UNITS + chapter] += 2
    network.word_output.bias.sub_(1)

    # A phrase unit averages its five words, and remembers little. With 10 units a side, the two sides share the work.
    sides = zip((network.phrase_gru.ahead, network.phrase_gru.behind), chapter.chunk(2), strict=True)
    for side, (gru, own) in enumerate(sides):
        unit = torch.arange(len(own))
        new = 2 * PHRASE_UNITS + unit
        gru.get_parameter("bias_ih_l0")[PHRASE_UNITS : 2 * PHRASE_UNITS] -= 1
        gru.get_parameter("weight_ih_l0").unflatten(1, (WINDOW, CHAPTER_COUNT))[new, :, own] += 0.5
        gru.get_parameter("bias_ih_l0")[new] -= 0.25 * WINDOW  # so that five words at one half add up to 0
        network.phrase_output.weight[own, side * PHRASE_UNITS + unit] += 3
    network.phrase_output.bias.sub_(1)
