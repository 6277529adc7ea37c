import subprocess
import sys

import pytest

from msc_lib.cli.main import COMMANDS
from msc_lib.code_version import code_version
from tests.stack.harness import msc

SLOW_PACKAGES = {"airflow", "httpx", "numba", "numpy", "pandas", "psycopg2", "pyarrow", "pydantic", "rattler", "torch"}


def run_python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


def test_help_lists_every_command():
    listed = {line.split()[0] for line in msc("--help").stdout.partition("Commands:\n")[2].splitlines()}
    assert listed >= {command.__name__ for command in COMMANDS}


def test_the_version_is_the_one_that_models_and_pods_name():
    assert msc("--version").stdout == f"msc {code_version()}\n"


@pytest.mark.parametrize("address", ["airflow.example.org/msc/", "https://airflow.example.org/"])
def test_a_viewer_address_that_would_give_dead_links_is_refused(address, tmp_path):
    result = msc("migrate", "--viewer-url", address, MSC_HOME=str(tmp_path))
    assert result.returncode == 1
    assert "https://airflow.example.org/msc/" in result.stderr


def test_help_imports_nothing_slow():
    imported = set(run_python("import sys, msc_lib.cli.main; print(*sys.modules)").stdout.split())
    assert "typer" in imported
    assert not imported & SLOW_PACKAGES


@pytest.mark.parametrize("arguments", [["status"], ["run", "msc_annotate"]])
def test_a_missing_stack_is_one_line_with_its_remedy(arguments, tmp_path):
    result = msc(*arguments, MSC_HOME=str(tmp_path / "none"))
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "msc up" in result.stderr
    assert not (tmp_path / "none").exists()


def test_a_home_that_is_a_file_is_refused(tmp_path):
    (tmp_path / "file").touch()
    result = msc("up", MSC_HOME=str(tmp_path / "file"))
    assert result.returncode == 1
    assert "Set MSC_HOME" in result.stderr


def test_a_folder_with_other_files_is_not_taken_for_a_home(tmp_path):
    (tmp_path / "postgres").mkdir()
    result = msc("up", MSC_HOME=str(tmp_path))
    assert result.returncode == 1
    assert "already holds postgres" in result.stderr


def test_a_missing_extra_is_named():
    result = run_python(
        "import sys; from msc_lib.cli.main import main; sys.modules['psutil'] = None; sys.argv[1:] = ['up']; main()"
    )
    assert result.returncode == 1
    assert "pip install '.[all]'" in result.stderr
