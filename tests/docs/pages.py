"""Reads the manual's code blocks and tables, and runs its shell commands as they are written."""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, heading, language):
    """The code blocks between a heading and the next."""
    section = re.search(rf"^#+ {re.escape(heading)}\n(.*?)(?=^#|\Z)", (ROOT / page).read_text(), re.M | re.S)[1]
    found = re.findall(rf"```{language}\n(.*?)```", section, re.S)
    assert found, f"{page} has no {language} block under {heading}"
    return found


def commands(page, heading):
    return blocks(page, heading, "sh")


def table(page, first_column):
    """The cells of each row of the table whose first column has this title."""
    [found] = re.findall(rf"^\| {first_column} \|.*\n.*\n((?:\|.*\n)+)", (ROOT / page).read_text(), re.M)
    return [[cell.strip() for cell in row.split("|")[1:-1]] for row in found.splitlines()]


def shell(script, folder, **environment):
    path = os.pathsep.join([str(Path(sys.executable).parent), environment.pop("PATH", os.environ["PATH"])])
    done = subprocess.run(
        ["bash", "-euc", script],
        cwd=folder,
        env=os.environ | environment | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout
