"""Names the code that is running, so that a change in it retrains, and a pod with other code is refused."""

from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

from msc_lib.bundle import PACKAGE, bundled

_PIPELINE_PACKAGES = ("annotation", "coloring", "icd", "models", "sections", "steps", "storage", "text")


@cache
def code_version() -> str:
    """The release, and a hash of what the steps run: the same from a checkout and from its wheel."""
    folders = [*(PACKAGE / name for name in _PIPELINE_PACKAGES), bundled("sql")]
    return f"{version('msc')}+{digest_of(folders)}"


def digest_of(folders: Sequence[Path]) -> str:
    digest = sha256()
    for folder in folders:
        for path in sorted(folder.rglob("[!.]*")):
            if "__pycache__" not in path.parts and path.is_file():
                digest.update(path.read_bytes())
    return digest.hexdigest()[:10]
