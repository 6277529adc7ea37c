"""The pages on the DAGs, the embedded stack and pods say what the code does."""

import re

import pytest

from msc_lib.sources.loading import load_samples
from msc_lib.stack.access import ROLE_OF_USER
from msc_lib.steps.pipelines import PIPELINES
from tests.docs.pages import ROOT, commands, shell


def row(page, first_cell):
    [line] = re.findall(rf"^\| `{first_cell}` \|(.*)\|$", (ROOT / "docs" / page).read_text(), re.M)
    return [re.sub(r"\(.*?\)", "", cell) for cell in line.split("|")]


@pytest.mark.parametrize("pipeline", PIPELINES.values(), ids=PIPELINES)
def test_the_steps_are_listed_in_order_and_in_their_places(pipeline):
    names = [step.name for step in pipeline.steps]
    assert re.findall(r"\w+", row("dags.md", pipeline.dag_id)[-1]) == names
    if in_pods := [step.name for step in pipeline.steps if step.place != "worker"]:
        listed = [re.findall(r"`(\w+)`", cell) for cell in row("kubernetes.md", pipeline.dag_id)]
        assert listed == [in_pods, [name for name in names if name not in in_pods]]


def test_every_login_and_setting_of_the_embedded_stack_is_listed():
    source = "".join(path.read_text() for path in (ROOT / "msc_lib/stack").glob("*.py"))
    for name in (*ROLE_OF_USER, *re.findall(r'environ\.get\("(MSC_\w+)"', source)):
        assert row("embedded-stack.md", name)


@pytest.mark.airflow
def test_running_a_dag_with_parameters(stack, tmp_path):
    stack.reset()
    load_samples(stack.access.source_owner_url(), 300)
    stack.pause("msc_annotate")  # which a promotion would start
    shell(*commands("docs/embedded-stack.md", "Running DAGs"), tmp_path, MSC_HOME=str(stack.home.path))
    stack.pause("msc_annotate", paused=False)
    query = "SELECT parameters -> 'patients', parameters -> 'categories', is_trial FROM msc_data.model_versions"
    assert stack.query(f"{query} WHERE preset <> 'builtin'") == [(500, ["Discharge summary", "Radiology"], True)]
