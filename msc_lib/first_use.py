"""The first use after an install: compiles the stages' loops on two cores at once.

Numba compiles on one core, as each loop is first called. So a second process puts a sample note through the section
labeler, which is nearly half of the work, and this one then finds those loops in numba's cache.
"""

import logging
import os
import subprocess
import sys
from contextlib import suppress
from functools import cache
from importlib.metadata import version

from msc_lib.bundle import PACKAGE
from msc_lib.coloring.serving import builtin_colorer, open_colorer
from msc_lib.passages.finder import PassageFinder
from msc_lib.sections.result import Sections
from msc_lib.sections.serving import builtin_labeler, open_labeler
from msc_lib.text.batch import TextBatch
from msc_lib.text.compiled import announce_compiling, cache_folder, sources_digest

# Some loops run only for an unknown header, a misspelling, a word with several senses, or a short form.
_SAMPLE = "GOINGS ON: Heart failure (HF) and pneumonai. Denies left arm pain. Known MS.\n\nPLAN: Lasix."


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
    with subprocess.Popen([sys.executable, "-m", __name__], cwd=PACKAGE.parent, stdin=subprocess.DEVNULL):
        _color_sample(sections=None)
    _color_sample(_label_sample())  # for the few loops that read the sections
    with suppress(OSError):
        done.touch()


def _label_sample() -> Sections:
    return open_labeler(builtin_labeler()).label(TextBatch([_SAMPLE]), [""])


def _color_sample(sections: Sections | None) -> None:
    PassageFinder(builtin_colorer()).find(open_colorer(builtin_colorer()).find(TextBatch([_SAMPLE]), sections))


if __name__ == "__main__":
    logging.getLogger("msc").disabled = True  # the first process has said what is happening
    _label_sample()
