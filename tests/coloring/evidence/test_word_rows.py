import copy

import numpy as np
import torch

from msc_lib.coloring.evidence import word_rows
from msc_lib.coloring.evidence.word_rows import RowAdagrad, WordRows
from msc_lib.coloring.subwords import Subwords
from msc_lib.text.words import Words

SUBWORDS = Subwords.of(Words.of(["nephritis", "nephrosis", "neuritis", "fever"]))


def test_the_optimizer_takes_the_steps_of_torchs_adagrad():
    ours = WordRows(SUBWORDS, extra=2, dropout=0)
    theirs = copy.deepcopy(ours)
    optimizers = RowAdagrad(ours, 0.3), torch.optim.Adagrad(theirs.parameters(), 0.3, eps=word_rows._DAMPING)
    for words in ([0, 1, 2], [3, 0], [2, 1]):
        for rows, optimizer in zip((ours, theirs), optimizers, strict=True):
            optimizer.zero_grad()
            (rows(np.array(words)) - torch.tensor(words)[:, None] + 1).square().sum().backward()
        theirs.weight.grad = theirs.weight.grad.to_dense()
        for optimizer in optimizers:
            optimizer.step()
    assert ours.weight.abs().min() > 0
    torch.testing.assert_close(ours.weight, theirs.weight)


def test_a_skipped_word_gets_zeros_and_the_others_their_own_rows():
    rows, words = WordRows(SUBWORDS, extra=2, dropout=0), np.arange(4)
    torch.nn.init.normal_(rows.weight)
    skipped = np.array([True, False, False, True])
    torch.testing.assert_close(rows(words, skipped), rows(words) * torch.from_numpy(~skipped)[:, None])
