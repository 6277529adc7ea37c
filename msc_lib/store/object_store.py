"""Where steps leave files for each other, and where models are kept. Keys are `/`-separated."""

import shutil
from contextlib import AbstractContextManager
from pathlib import Path
from typing import BinaryIO, Protocol

from msc_lib.errors import MscError


class MissingObjectError(MscError):
    def __init__(self, key: str) -> None:
        super().__init__(f"There is no file {key!r} in the store.")


class ObjectStore(Protocol):
    def put(self, key: str, content: bytes) -> None:
        """A reader sees the whole object or none of it."""
        ...

    def get(self, key: str) -> bytes: ...

    def open(self, key: str) -> AbstractContextManager[BinaryIO]:
        """A stream that cannot seek, for objects larger than memory."""
        ...

    def exists(self, key: str) -> bool: ...

    def keys(self, folder: str) -> list[str]:
        """Every key below `folder`, sorted."""
        ...

    def remove(self, folder: str) -> None: ...


class FolderStore:
    """The store of `msc train`, which needs no service."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def put(self, key: str, content: bytes) -> None:
        path = self.root / key
        # Models and work files hold words of notes, so only their owner may read them.
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        partial = path.with_name(f".{path.name}.partial")
        partial.unlink(missing_ok=True)
        partial.touch(mode=0o600)
        partial.write_bytes(content)
        partial.replace(path)

    def get(self, key: str) -> bytes:
        with self.open(key) as file:
            return file.read()

    def open(self, key: str) -> BinaryIO:
        if not self.exists(key):
            raise MissingObjectError(key)
        return (self.root / key).open("rb")

    def exists(self, key: str) -> bool:
        return (self.root / key).is_file()

    def keys(self, folder: str) -> list[str]:
        paths = (self.root / folder).rglob("[!.]*")
        return sorted(path.relative_to(self.root).as_posix() for path in paths if path.is_file())

    def remove(self, folder: str) -> None:
        if (self.root / folder).exists():
            shutil.rmtree(self.root / folder)
