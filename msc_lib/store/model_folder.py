"""A model in a folder of the object store, or on disk: its files, and a manifest that is written last."""

import json
from dataclasses import asdict, dataclass
from hashlib import sha256
from typing import Any

from msc_lib.errors import MscError
from msc_lib.models.files import CONFIG_FILE, WEIGHTS_FILE, Kind, Model
from msc_lib.models.metric import Metric
from msc_lib.store.object_store import MissingObjectError, ObjectStore

MANIFEST_FILE = "manifest.json"
# Raise it when an earlier release would misread what this one writes. Every earlier format must go on opening.
FORMAT = 2


@dataclass(frozen=True)
class Lineage:
    """What a model was trained from."""

    kind: Kind
    parameters: dict[str, Any]
    notes: int
    patients: int
    data_fingerprint: str
    code_version: str


@dataclass(frozen=True)
class Manifest:
    format: int
    lineage: Lineage
    metrics: list[Metric]
    sha256: dict[str, str]


class DamagedModelError(MscError):
    def __init__(self, folder: str, fault: str) -> None:
        super().__init__(
            f"The model {folder} is damaged or half-written: {fault}. Restore it from a backup, or use another version."
        )


def write_model(store: ObjectStore, folder: str, model: Model, lineage: Lineage, metrics: list[Metric]) -> str:
    """Returns the checksum of the manifest."""
    files = model.to_files()
    checksums = {name: sha256(content).hexdigest() for name, content in files.items()}
    manifest = json.dumps(asdict(Manifest(FORMAT, lineage, metrics, checksums)), indent=1, allow_nan=False).encode()
    for name, content in (*files.items(), (MANIFEST_FILE, manifest)):
        store.put(f"{folder}/{name}", content)
    return sha256(manifest).hexdigest()


def read_model(store: ObjectStore, folder: str, manifest_sha256: str | None = None) -> Model:
    def checked(name: str, checksum: str | None) -> bytes:
        try:
            content = store.get(f"{folder}/{name}")
        except MissingObjectError:
            raise DamagedModelError(folder, f"{name} is missing") from None
        if checksum is not None and sha256(content).hexdigest() != checksum:
            raise DamagedModelError(folder, f"{name} does not match its checksum")
        return content

    try:
        manifest = json.loads(checked(MANIFEST_FILE, manifest_sha256))
        if manifest["format"] > FORMAT:
            raise MscError(f"The model {folder} has format {manifest['format']}, from a later release. Upgrade msc.")
        checksums = {name: str(manifest["sha256"][name]) for name in (CONFIG_FILE, WEIGHTS_FILE)}
    except (ValueError, KeyError, TypeError):
        raise DamagedModelError(folder, f"{MANIFEST_FILE} cannot be read") from None
    return Model.from_files({name: checked(name, checksum) for name, checksum in checksums.items()})
