"""Where a training stands after an epoch, as safetensors and JSON."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Protocol

import safetensors.torch
import torch

from msc_lib.coloring.learner import Learner

_LARGE_BYTES = 1 << 22


class Store(Protocol):
    """Where checkpoints are kept. A file is written whole or not at all."""

    def put(self, name: str, content: bytes) -> None: ...

    def get(self, name: str) -> bytes: ...

    def exists(self, name: str) -> bool: ...


@dataclass
class Progress:
    losses: dict[str, list[float]] = field(default_factory=lambda: {"train": [], "validation": []})
    kept_epoch: int = 0  # counted from 1: the best one where training may stop early, and else the last
    best_weights: dict[str, torch.Tensor] = field(default_factory=dict)  # only where it may stop early
    saves: int = 0

    @property
    def epochs(self) -> int:
        return len(self.losses["train"])


@dataclass(frozen=True)
class Checkpoint:
    """Writing a file takes three times its size in memory, so each large tensor has a file of its own.

    Saves alternate between two sets of names for those files, and write the main file last. So a save that is cut
    short leaves the one before it whole.
    """

    store: Store
    name: str

    def exists(self) -> bool:
        return self.store.exists(self.name)

    def save(self, learner: Learner, progress: Progress) -> None:
        groups = {"network": learner.network.state_dict(), "best": progress.best_weights}
        for number, optimizer in enumerate(learner.optimizers):
            groups |= {f"optimizer{number}.{index}": state for index, state in optimizer.state_dict()["state"].items()}
        tensors = {f"{group}/{name}": tensor for group in groups for name, tensor in groups[group].items()}
        large = [key for key, tensor in tensors.items() if tensor.nbytes > _LARGE_BYTES]
        progress.saves += 1
        files = [f"{self.name}.{progress.saves % 2}.{number}" for number in range(len(large))]
        for file, key in zip(files, large, strict=True):
            self._write(file, {key: tensors.pop(key)})
        counts = {"kept_epoch": progress.kept_epoch, "saves": progress.saves}
        record = json.dumps({"losses": progress.losses, "files": files, **counts})
        self._write(self.name, tensors | {"record": torch.tensor(list(record.encode()), dtype=torch.uint8)})

    def restore(self, learner: Learner) -> Progress:
        """Works across devices: torch moves each state to where its parameter is."""
        tensors = safetensors.torch.load(self.store.get(self.name))
        record = json.loads(bytes(tensors.pop("record").tolist()))
        for file in record["files"]:
            tensors |= safetensors.torch.load(self.store.get(file))
        groups: dict[str, dict[str, torch.Tensor]] = defaultdict(dict)
        for key, tensor in tensors.items():
            group, name = key.split("/")
            groups[group][name] = tensor
        learner.network.load_state_dict(groups["network"])
        for number, optimizer in enumerate(learner.optimizers):
            prefix = f"optimizer{number}."
            state = {int(group.removeprefix(prefix)): groups[group] for group in groups if group.startswith(prefix)}
            optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
        return Progress(record["losses"], record["kept_epoch"], groups["best"], record["saves"])

    def _write(self, file: str, tensors: dict[str, torch.Tensor]) -> None:
        self.store.put(file, safetensors.torch.save({key: each.cpu().contiguous() for key, each in tensors.items()}))
