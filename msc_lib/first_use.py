"""The first use after an install: compiles the stages' loops on two cores at once.

Numba compiles on one core, as each loop is first called. So a second process puts a sample note through half of the
stages, and this one finds those loops in numba's cache. Whatever the two leave undone is compiled when it is called.
"""

import logging
import os
import subprocess
import sys
from contextlib import suppress
from functools import cache
from importlib.metadata import version

from msc_lib.bundle import PACKAGE
from msc_lib.coloring.abbreviations import with_defined_abbreviations
from msc_lib.coloring.builtin.matcher import Matcher
from msc_lib.coloring.serving import Colorer, builtin_colorer
from msc_lib.parsed import ParsedNotes
from msc_lib.passages.finder import PassageFinder
from msc_lib.sections.serving import builtin_labeler, open_labeler
from msc_lib.text.batch import TextBatch
from msc_lib.text.compiled import announce_compiling, cache_folder, sources_digest
from msc_lib.text.tokens import tokenize

_SAMPLE = TextBatch(["HISTORY: Congestive heart failure (CHF) and pneumonai. Denies left arm pain.\nPLAN: Lasix."])


def _compile_first_half() -> None:
    """Tokens, sentences and the vocabulary."""
    notes = ParsedNotes(_SAMPLE, tokenize(_SAMPLE), None)
    notes.boundary  # noqa: B018 (first, since the second half comes to need it)
    with_defined_abbreviations(notes, Matcher().find(notes))


def _compile_second_half() -> None:
    """Sections, assertion and passages."""
    sections = open_labeler(builtin_labeler()).label(_SAMPLE, [""])
    PassageFinder(builtin_colorer()).find(Colorer(vocabulary=None, learned=None).find(_SAMPLE, sections))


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
        _compile_first_half()
    with suppress(OSError):
        done.touch()


if __name__ == "__main__":
    logging.getLogger("msc").disabled = True  # the first process has said what is happening
    _compile_second_half()
