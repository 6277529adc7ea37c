"""Numba's `njit`, with a cache that follows every file that a loop may draw on.

A GPU machine may have torch and no numba. There the few loops that training needs run as plain Python, and the
networks run on torch's own kernels.
"""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, wraps
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

from msc_lib.bundle import PACKAGE
from msc_lib.code_version import digest_of
from msc_lib.text.garbage import collector_paused

Function = TypeVar("Function", bound=Callable[..., Any])
CAN_COMPILE = find_spec("numba") is not None
_IMPORT = re.compile(r"^from (msc_lib[\w.]*) import (\([^)]*|.*)", re.M)


def compiled(*, allocates: bool = True, **options: Any) -> Callable[[Function], Function]:
    """Compiles a loop at its first call. The options are numba's.

    `allocates=False` says that the loop, and all that it calls, makes and returns no array. Numba then counts no
    references to arrays, so the loop compiles and runs much faster. A plain `@compiled()` helper takes the choice
    over from the loop that calls it. No index is checked: the caller sizes each output array for the worst input.
    """
    if not CAN_COMPILE:
        return np.errstate(over="ignore")  # hashes wrap around on purpose
    import numba.extending

    if not allocates:
        options["_nrt"] = False

    def compile_lazily(function: Function) -> Function:
        # Numba watches only the function's own file, so after an upgrade it would run old callees and constants.
        # It caches by the function's name, so the name gets a hash of all those files.
        function.__qualname__ += f"_{sources_digest(function.__module__)}"
        outer: dict[str, Any] = options | {"cache": True, "nogil": True, "no_cfunc_wrapper": True}
        try:
            from_python = numba.njit(**outer)(function)
        except RuntimeError:  # numba can write to no cache folder, as in a read-only container: compile each time
            outer["cache"] = False
            from_python = numba.njit(**outer)(function)

        @wraps(function)
        def loop(*arguments: object, **named: object) -> object:
            if from_python.overloads:
                return from_python(*arguments, **named)
            with _first_call():
                return from_python(*arguments, **named)

        vars(loop)["stats"] = from_python.stats
        # A call from another loop needs no code to convert Python's objects, which is slow to compile.
        numba.extending.overload(loop, jit_options=cast(Any, options), strict=False)(lambda *types, **named: function)
        return cast(Function, loop)

    return compile_lazily


def cache_folder() -> Path | None:
    """Where numba keeps this folder's compiled loops. None if it can write nowhere."""
    import numba

    try:
        return Path(str(numba.njit(cache=True)(cache_folder).stats.cache_path))
    except RuntimeError:
        return None


@cache
def announce_compiling() -> None:
    """Once in a process. It reaches standard error, or the task's log."""
    logging.getLogger("msc").warning("msc is compiling its code for this machine, as it does once after an install.")


@contextmanager
def _first_call() -> Iterator[None]:
    """A loop's first call loads it from the cache, or else compiles it."""
    from numba.core import event

    class Announcer(event.Listener):
        def on_start(self, event: object) -> None:
            announce_compiling()

        def on_end(self, event: object) -> None:
            pass

    with collector_paused(), event.install_listener("numba:compile", Announcer()):
        yield


@cache
def sources_digest(module: str) -> str:
    return digest_of(sorted(_sources(module)))


@cache
def _sources(module: str) -> frozenset[Path]:
    """The module's file, and those of the package that it imports, however indirectly."""
    path = PACKAGE.parent.joinpath(*module.split(".")).with_suffix(".py")
    if not path.is_file():
        return frozenset()
    imported = {
        candidate
        for source, names in _IMPORT.findall(path.read_text("utf-8"))
        for candidate in (source, *(f"{source}.{name}" for name in re.findall(r"\w+", names)))
    }
    return frozenset([path]).union(*map(_sources, imported))
