"""A full disk, played by /dev/full."""

import subprocess
import sys
from pathlib import Path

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
