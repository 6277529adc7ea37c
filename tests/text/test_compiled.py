import shutil
import subprocess
import sys

import pytest

from msc_lib.bundle import PACKAGE

CALLER = """
from msc_lib.text.compiled import compiled
from msc_lib.toy.limits import LIMIT

@compiled()
def limit():
    return LIMIT

print(limit(), sum(limit.stats.cache_hits.values()))
"""


@pytest.mark.slow
def test_compiled_code_is_reused_until_a_file_that_it_draws_on_changes(tmp_path):
    package = shutil.copytree(PACKAGE, tmp_path / "msc_lib", ignore=shutil.ignore_patterns("__pycache__"))
    (package / "toy").mkdir()
    (package / "toy" / "caller.py").write_text(CALLER)

    def result_and_cache_hits(limit):
        (package / "toy" / "limits.py").write_text(f"LIMIT = {limit}")
        return subprocess.check_output([sys.executable, "-Bc", "import msc_lib.toy.caller"], cwd=tmp_path).split()

    assert [result_and_cache_hits(limit) for limit in (1, 1, 2)] == [[b"1", b"0"], [b"1", b"1"], [b"2", b"0"]]


@pytest.mark.slow
def test_loops_run_where_no_cache_folder_can_be_written(tmp_path):
    package = shutil.copytree(PACKAGE, tmp_path / "msc_lib", ignore=shutil.ignore_patterns("__pycache__"))
    (package / "toy").mkdir()
    (package / "toy" / "caller.py").write_text(CALLER)
    (package / "toy" / "limits.py").write_text("LIMIT = 1")
    (package / "toy" / "__pycache__").touch()  # a file in a folder's place stops root too
    command = [sys.executable, "-Bc", "import msc_lib.toy.caller"]
    assert subprocess.check_output(command, cwd=tmp_path, env={"HOME": "/dev/null"}).split() == [b"1", b"0"]
