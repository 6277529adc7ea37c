"""What the README's commands do on other Pythons and processors than this one."""

import os
import shutil
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement

from tests.docs.pages import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
RANGES = [*PROJECT["dependencies"], *PROJECT["optional-dependencies"]["train"]]
PINS = (ROOT / "constraints.txt").read_text().splitlines()[1:]


def wanted(lines, name, **machine):
    requirements = (Requirement(line) for line in lines if line.startswith(name))
    return [each.specifier for each in requirements if not each.marker or each.marker.evaluate(machine)]


@pytest.mark.parametrize(("processor", "has_wheel"), [("aarch64", "0.9.0"), ("x86_64", "0.12.0")])
def test_each_processor_gets_a_pgpq_with_a_wheel(processor, has_wheel):
    for lines in (RANGES, PINS):
        [specifier] = wanted(lines, "pgpq", platform_machine=processor)
        assert has_wheel in specifier


def test_gensim_is_left_out_where_it_has_no_wheel():
    assert wanted(RANGES, "gensim", python_version="3.13")
    assert not wanted(RANGES, "gensim", python_version="3.14")


@pytest.mark.parametrize(
    ("target", "version", "cause"),
    [("demo", (3, 10), "Python 3.11 to 3.14"), ("demo", (3, 15), "Python 3.11 to 3.14"), ("test", (3, 14), "gensim")],
)
def test_make_stops_before_it_installs_anything(tmp_path, target, version, cause):
    for name in ("Makefile", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    python = tmp_path / "python"
    python.write_text(
        f"#!{sys.executable}\nimport sys\nassert sys.argv[1] == '-c'\nsys.version_info = {version}\nexec(sys.argv[2])"
    )
    python.chmod(0o755)
    command = ["make", target, f"PYTHON={python}"]
    result = subprocess.run(command, cwd=tmp_path, env={"PATH": os.environ["PATH"]}, capture_output=True, text=True)
    assert result.returncode
    assert cause in result.stderr
    assert not (tmp_path / ".venv").exists()
