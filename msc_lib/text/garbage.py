"""Python's garbage collector slows down code that makes millions of objects, by looking them over again and again."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Only the pause that turns the collector off turns it on again, so pauses may nest, or overlap in threads."""
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
