"""Names the code that is running, so that a change in it retrains, and a pod with other code is refused."""

from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

from msc_lib.bundle import PACKAGE, bundled

_OUTSIDE_THE_STEPS = ("airflow", "bundled", "cli", "stack", "synthetic", "viewer")


@cache
def code_version() -> str:
    """The release, and a hash of what the steps run: the same from a checkout and from its wheel."""
    sources = [path for path in sorted(PACKAGE.glob("[!.]*")) if path.name not in _OUTSIDE_THE_STEPS]
    return f"{version('msc')}+{digest_of([*sources, bundled('sql')])}"


def digest_of(sources: Sequence[Path]) -> str:
    """Each source is a file or a folder."""
    digest = sha256()
    for source in sources:
        for path in [source, *sorted(source.rglob("[!.]*"))]:
            if "__pycache__" not in path.parts and path.is_file():
                digest.update(path.read_bytes())
    return digest.hexdigest()[:10]
