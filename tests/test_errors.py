"""A full disk, played by /dev/full."""

import subprocess
import sys
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from msc_lib.errors import DiskFullError
from msc_lib.steps.safe_errors import safe_errors

MSC = Path(sys.executable).with_name("msc")


def test_a_command_that_cannot_write_its_output_says_so_in_one_line():
    with Path("/dev/full").open("w") as full:
        result = subprocess.run([MSC, "--version"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "No space left on device. Free some disk space" in result.stderr


def test_so_does_one_whose_output_is_still_in_the_buffer():
    code = "from msc_lib.cli import main; main.app = lambda: print('a line'); main.main()"
    with Path("/dev/full").open("w") as full:
        result = subprocess.run([sys.executable, "-c", code], stdout=full, stderr=subprocess.PIPE, text=True, env={})
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)


def write_parquet(monkeypatch):
    with pa.OSFile("/dev/full", "w") as file:
        pq.write_table(pa.table({"text": ["a"]}), file)


def write_bytes(monkeypatch):
    Path("/dev/full").write_bytes(b"a")


def find_temporary_folder(monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", None)
    monkeypatch.setattr(tempfile, "_candidate_tempdir_list", lambda: ["/dev/full"])
    tempfile.gettempdir()


@pytest.mark.parametrize("write", [write_bytes, write_parquet, find_temporary_folder])
def test_a_step_names_the_cause_and_the_remedy(monkeypatch, write):
    with pytest.raises(DiskFullError, match=r"^Cannot write [^\n]*TMPDIR[^\n]*$"), safe_errors():
        write(monkeypatch)
