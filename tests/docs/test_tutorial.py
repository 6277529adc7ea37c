"""The tutorial, by its own commands: an export and an OMOP database each go from nothing to a cohort query."""

import os
import re
import shlex
import shutil
from contextlib import closing

import pytest
from markupsafe import Markup

from msc_lib.stack.airflow_client import AirflowClient
from msc_lib.stack.home import Home
from msc_lib.stack.programs import program
from msc_lib.stack.stack import Stack
from tests.docs.pages import ROOT, shell, table

pytestmark = pytest.mark.airflow

PAGE = "docs/tutorial.md"
SHOWN = "--- the page shows what was just printed ---"


@pytest.fixture
def omop_home(tmp_path):
    home = Home(tmp_path / "omop")
    yield home.path
    if home.exists():
        for service in reversed(Stack(home).services):
            service.kill()
        shutil.rmtree(home.path)


def script_and_outputs():
    """All but the installation and the cleaning up. A `text` block is part of what the block before it prints."""
    steps = (ROOT / PAGE).read_text().partition("## 2. ")[2].partition("## 8. Clean up")[0]
    lines, outputs = ["exec < /dev/null"], []  # so that an interactive psql connects and leaves
    for language, block in re.findall(r"```(\w+)\n(.*?)```", steps, re.S):
        if language == "text":
            outputs.append(block)
        as_command = {"sh": block, "sql": f'psql "$RESULTS" -c {shlex.quote(block)}', "text": f"echo '{SHOWN}'"}
        lines.append(as_command[language])
    return "\n".join(lines), outputs


def link(html, label):
    links = re.findall(r'<a [^>]*?href="([^"]+)"[^>]*>(.*?)</a>', html, re.S)
    return next(Markup(address).unescape() for address, text in links if label in Markup(text).striptags())


def test_the_tutorial(stack, omop_home):
    stack.reset()
    script, outputs = script_and_outputs()
    for folder, home in {"~/msc-tutorial": stack.home.path, "~/msc-omop": omop_home}.items():
        assert folder in script
        script = script.replace(folder, shlex.quote(str(home)))
    path = f"{program(stack.home, 'psql').parent}{os.pathsep}{os.environ['PATH']}"

    printed = re.sub(r" +$", "", shell(script, ROOT, PATH=path, PSQLRC=os.devnull), flags=re.M).split(SHOWN)[:-1]

    assert len(outputs) >= 5
    for shown, actual in zip(outputs, printed, strict=True):
        is_query = "-+-" in shown  # then psql's count of rows must follow, or a patient too many would pass
        assert shown + "(" * is_query in actual

    with closing(AirflowClient(stack.access, "clinician").http) as client:
        html = client.get("/msc/").text
        for label in ("N-1001", "Its digest", "Circulatory"):
            assert f"**{label}**" in (ROOT / PAGE).read_text()
            html = client.get(link(html, label)).raise_for_status().text
    passages = [Markup(each).striptags() for each in re.findall(r'<div class="note">(.*?)</div>', html, re.S)]
    assert passages == [passage for _, passage in table(PAGE, "Note")]
