import os
import subprocess
import sys

import pytest

ANNOTATE = """
import msc_lib
print(msc_lib.load()("Plan: treat the heart failure. No fever.").segments[0].code)
"""


@pytest.mark.slow
def test_only_the_first_use_compiles_and_it_says_so_once(tmp_path):
    def annotate():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        ended = subprocess.run([sys.executable, "-c", ANNOTATE], env=environment, capture_output=True, text=True)
        return ended.stdout, ended.stderr.count("compiling"), len(ended.stderr.splitlines())

    assert [annotate(), annotate()] == [("I50.9\n", 1, 1), ("I50.9\n", 0, 0)]
