"""The baseline: the paper's network as one would first write it, in plain PyTorch with regular-expression tokens."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from msc_lib.models.files import Model
from msc_lib.text.stop_list import STOP_LIST

BATCH_SIZE = 64
WINDOW = 5
_WORD = re.compile(r"\[\*\*.*?\*\*\]|([^\W_]+)")
_STOP_WORDS = frozenset(STOP_LIST)

Token = tuple[str, int, int]
Segment = tuple[int, int, int, float]  # start, end, chapter, score


def plain_tokens(text: str) -> list[Token]:
    found = ((match[1].lower(), *match.span()) for match in _WORD.finditer(text) if match[1])
    return [token for token in found if token[0] not in _STOP_WORDS and not token[0].isdigit()]


class PlainNetwork(nn.Module):
    def __init__(self, rows: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(rows, 200)
        self.word_gru = nn.GRU(200, 20, batch_first=True, bidirectional=True)
        self.word_output = nn.Linear(40, 17)
        self.phrase_gru = nn.GRU(WINDOW * 17, 10, batch_first=True, bidirectional=True)
        self.phrase_output = nn.Linear(20, 17)

    def forward(self, rows: Tensor) -> Tensor:
        """Each phrase's probabilities. Padding is not masked, which only makes the baseline faster."""
        words = self.word_output(self.word_gru(self.embedding(rows))[0]).sigmoid()
        windows = words.unfold(1, WINDOW, 1).transpose(2, 3).flatten(2)
        return self.phrase_output(self.phrase_gru(windows)[0]).sigmoid()


class PlainColorer:
    def __init__(self, vocabulary: Sequence[str]) -> None:
        self.rows = {word: row for row, word in enumerate(vocabulary, start=1)}
        self.network = PlainNetwork(len(vocabulary) + 1)
        self.optimizer = torch.optim.Adam(self.network.parameters(), lr=0.001, amsgrad=True)

    @classmethod
    def from_model(cls, model: Model) -> "PlainColorer":
        """With the weights of a `preset=paper` model."""
        plain = cls(model.tensors["vocabulary"].tobytes().decode().split())
        weights = {}
        for name in plain.network.state_dict():
            layer, part = name.split(".")
            way = "behind." if part.endswith("_reverse") else "ahead." if layer.endswith("_gru") else ""
            stored = layer if layer == "embedding" else f"{layer}.{way}{part.removesuffix('_reverse')}"
            weights[name] = torch.tensor(model.tensors[stored])
        plain.network.load_state_dict(weights)
        return plain

    def batches(self, notes: Sequence[Sequence[Token]], size: int = BATCH_SIZE) -> Iterator[tuple[list[int], Tensor]]:
        by_length = sorted(range(len(notes)), key=lambda note: len(notes[note]))
        for start in range(0, len(notes), size):
            batch = by_length[start : start + size]
            rows = [[self.rows.get(word, 0) for word, _, _ in notes[note]] for note in batch]
            yield batch, pad_sequence([torch.tensor(row + [0] * (WINDOW - len(row))) for row in rows], batch_first=True)

    @torch.inference_mode()
    def color(self, texts: Sequence[str], batch_size: int = BATCH_SIZE) -> list[tuple[list[float], list[Segment]]]:
        """Each text's probabilities of the 17 chapters, and its segments."""
        notes, results = [plain_tokens(text) for text in texts], {}
        for batch, rows in self.batches(notes, batch_size):
            for note, phrases in zip(batch, self.network(rows), strict=True):
                phrases = phrases[: max(len(notes[note]) - WINDOW + 1, 1)]
                results[note] = phrases.median(dim=0).values.tolist(), _segments(notes[note], phrases)
        return [results[note] for note in range(len(texts))]

    def loss(self, rows: Tensor, targets: Tensor) -> Tensor:
        return nn.functional.binary_cross_entropy(self.network(rows).median(dim=1).values, targets)

    def train_step(self, rows: Tensor, targets: Tensor) -> None:
        self.optimizer.zero_grad()
        self.loss(rows, targets).backward()
        self.optimizer.step()


def _segments(tokens: Sequence[Token], phrases: Tensor) -> list[Segment]:
    scores, labels = phrases.max(dim=1)
    labels[scores < 0.5] = -1
    covering = (torch.arange(len(tokens))[:, None] - torch.arange(WINDOW)).clamp(0, len(phrases) - 1)
    votes = labels[covering]
    tags = torch.where((votes == votes[:, :1]).all(dim=1), votes[:, 0], -1).tolist()
    segments = []
    for tag, group in groupby(
        zip(tags, tokens, scores[covering].amin(dim=1).tolist(), strict=True), lambda row: row[0]
    ):
        if tag >= 0:
            run = list(group)
            segments.append((run[0][1][1], run[-1][1][2], tag, max(score for _, _, score in run)))
    return segments
