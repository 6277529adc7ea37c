"""A model as `msc train` stores it, read back."""

import tempfile
from pathlib import Path
from typing import Any

from msc_lib.models.files import Kind, Model
from msc_lib.sources.file_source import FileSource
from msc_lib.steps.local import train_from_source
from msc_lib.store.model_folder import read_model
from msc_lib.store.object_store import FolderStore


def train_model(kind: Kind, folder: Path, **params: Any) -> Model:
    with tempfile.TemporaryDirectory() as out:
        train_from_source(kind, FileSource([folder]), Path(out), params)
        return read_model(FolderStore(Path(out)), kind)
