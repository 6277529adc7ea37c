"""Numba's `njit`, with a cache that follows every file that a loop may draw on.

A GPU machine may have torch and no numba. There the few loops that training needs run as plain Python, and the
networks run on torch's own kernels.
"""

from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from typing import Any, TypeVar, cast

import numpy as np

from msc_lib.bundle import PACKAGE
from msc_lib.code_version import digest_of

Function = TypeVar("Function", bound=Callable[..., Any])
CAN_COMPILE = find_spec("numba") is not None


def njit(**options: Any) -> Callable[[Function], Function]:
    if not CAN_COMPILE:
        return np.errstate(over="ignore")  # hashes wrap around on purpose
    import numba

    def compile_lazily(function: Function) -> Function:
        # Numba watches only the function's own file, so after an upgrade it would run old callees and constants.
        # It caches by name.
        function.__qualname__ += f"_{_sources_digest(function.__module__.split('.')[1])}"
        return cast(Function, numba.njit(**options)(function))

    return compile_lazily


@cache
def _sources_digest(package: str) -> str:
    return digest_of([PACKAGE / name for name in (package, "icd", "text")])
