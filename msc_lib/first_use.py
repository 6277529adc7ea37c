"""The first use after an install: compiles the stages' loops on several cores at once.

Numba compiles on one core, as each loop is first called. So other processes put a sample note through some of the
stages, and this one finds their loops in numba's cache. Whatever they leave undone is compiled when it is called.
"""

import logging
import os
import subprocess
import sys
from contextlib import ExitStack, suppress
from functools import cache
from importlib.metadata import version

from msc_lib.bundle import PACKAGE
from msc_lib.coloring.serving import builtin_colorer, open_colorer
from msc_lib.parsed import ParsedNotes
from msc_lib.passages.finder import PassageFinder
from msc_lib.sections.serving import builtin_labeler, open_labeler
from msc_lib.text.batch import TextBatch
from msc_lib.text.compiled import announce_compiling, cache_folder, sources_digest
from msc_lib.text.tokens import tokenize

_SAMPLE = TextBatch(["HISTORY: Congestive heart failure (CHF) and pneumonai. Denies left arm pain.\nPLAN: Lasix."])


def _compile_sections() -> None:
    open_labeler(builtin_labeler()).label(_SAMPLE, [""])


def _compile_sentences() -> None:
    ParsedNotes(_SAMPLE, tokenize(_SAMPLE), None).boundary  # noqa: B018


def _compile_coloring() -> None:
    PassageFinder(builtin_colorer()).find(open_colorer(builtin_colorer()).find(_SAMPLE))


_IN_OTHER_PROCESSES = {"sections": _compile_sections, "sentences": _compile_sentences}


@cache
def compile_stages() -> None:
    """Does nothing if they are compiled already, or if no cache can be written or no second core used."""
    folder = cache_folder()
    if folder is None or os.cpu_count() == 1:
        return
    # The mark lies in numba's own cache, so that it goes whenever that does.
    done = folder / f"compiled-{sources_digest(__name__)}-{version('numba')}-{sys.implementation.cache_tag}"
    if done.exists():
        return
    announce_compiling()
    with ExitStack() as others:
        for part in _IN_OTHER_PROCESSES:
            command = [sys.executable, "-m", __name__, part]
            others.enter_context(subprocess.Popen(command, cwd=PACKAGE.parent, stdin=subprocess.DEVNULL))
        _compile_coloring()
    with suppress(OSError):
        done.touch()


if __name__ == "__main__":
    logging.getLogger("msc").disabled = True  # the first process has said what is happening
    _IN_OTHER_PROCESSES[sys.argv[1]]()
