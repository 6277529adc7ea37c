"""Whatever the manual names must exist, also in commands that are too slow or too site-bound to run here."""

import re
import shlex
import subprocess
from importlib.util import find_spec

import pytest
import typer

from msc_lib.cli.main import app
from msc_lib.sources.layouts import TABLES
from msc_lib.steps.pipelines import PIPELINES
from tests.docs.pages import PAGES, ROOT, commands

COMMANDS = typer.main.get_command(app)
PARAMETERS = {name for pipeline in PIPELINES.values() for name in pipeline.checked({})}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_option_parameter_and_benchmark_exists(page):
    text = page.read_text()
    in_blocks = re.findall(r"^ *(msc .*)", "".join(re.findall(r"```sh\n(.*?)```", text, re.S)), re.M)
    for line in in_blocks + re.findall(r"`(msc [^`]+)`", text):
        _, name, *words = shlex.split(line.rstrip("\\"), comments=True)
        command, words = (COMMANDS, [name]) if name.startswith("-") else (COMMANDS.commands[name], words)
        options = {"--help", *(option for parameter in command.params for option in parameter.opts)}
        assert {word for word in (word.strip("[]") for word in words) if word.startswith("-")} <= options, line
        assert set(re.findall(r'-p "?([a-z_]+)=', line)) <= PARAMETERS, line
    assert [name for name in re.findall(r"python -m (benchmarks\.\w+)", text) if not find_spec(name)] == []


def test_the_readmes_make_targets_start_the_demo_and_the_tests():
    plans = [
        subprocess.check_output([*shlex.split(line, comments=True), "--dry-run"], cwd=ROOT, text=True)
        for line in commands("README.md", "msc")[0].splitlines()
    ]
    assert ".venv/bin/msc demo\n" in plans[0]
    assert ".venv/bin/pytest --numprocesses 2 --dist loadgroup\n" in plans[1]


@pytest.mark.parametrize("table", TABLES, ids=lambda table: f"{table.schema}.{table.name}")
def test_each_tables_required_columns_are_listed(table):
    columns = ", ".join(f"`{column}`" for column in table.required)
    assert re.search(rf"\| {columns} \|.*`{table.schema}\.{table.name}`", (ROOT / "docs" / "files.md").read_text())
