"""What must hold for every DAG, checked on the files as Airflow parses them."""

import json
import os
import subprocess
import sys

import pytest

from msc_lib.bundle import bundled
from msc_lib.steps.params import ONE_RUN_ONLY, filled_in
from msc_lib.steps.pipelines import PIPELINES

pytestmark = pytest.mark.slow

DESCRIBE = """
import json, sys
from airflow.dag_processing.dagbag import DagBag

bag, dags = DagBag(sys.argv[1]), {}
assert not bag.import_errors, bag.import_errors
for dag in bag.dags.values():
    tasks = dag.topological_sort()
    dags[dag.dag_id] = {
        "steps": [task.task_id for task in tasks],
        "in_pods": [task.task_id for task in tasks if task.task_type == "KubernetesPodOperator"],
        "retries": min(task.retries for task in tasks), "bounded": all(task.execution_timeout for task in tasks),
        "owners": dag.owner, "tags": list(dag.tags), "catchup": dag.catchup, "runbook": dag.doc_md,
        "params": {name: dag.params.get_param(name).description for name in dag.params},
        "form": {name: dag.params.get_param(name).dump() for name in dag.params},
    }
print(json.dumps({"dags": dags, "modules": list(sys.modules)}))
"""


@pytest.fixture(scope="module", params=["false", "true"])
def parsed(request, tmp_path_factory):
    environment = {"AIRFLOW_HOME": str(tmp_path_factory.mktemp("airflow")), "MSC_PODS": request.param}
    command = [sys.executable, "-c", DESCRIBE, bundled("dags")]
    output = subprocess.check_output(command, env=os.environ | environment | {"MSC_POD_IMAGE": "msc"}, text=True)
    return json.loads(output.splitlines()[-1]) | {"pods": request.param == "true"}


def test_parsing_imports_nothing_heavy(parsed):
    assert not {"torch", "sklearn", "gensim", "numba", "scipy", "safetensors"} & set(parsed["modules"])


def test_each_dag_has_one_task_for_each_step(parsed):
    assert parsed["dags"].keys() == PIPELINES.keys()
    for dag_id, dag in parsed["dags"].items():
        steps = PIPELINES[dag_id].steps
        assert dag["steps"] == [step.name for step in steps]
        assert dag["in_pods"] == [step.name for step in steps if parsed["pods"] and step.place != "worker"]


def test_each_dag_is_owned_retried_and_explained(parsed):
    for dag_id, dag in parsed["dags"].items():
        assert (dag["owners"], dag["tags"], dag["catchup"]) == ("msc", ["msc"], False)
        assert dag["retries"] > 0
        assert dag["bounded"]
        assert len(dag["runbook"]) > 300
        assert dag["params"].keys() == PIPELINES[dag_id].checked({}).keys()
        assert all(dag["params"].values())


def test_an_untouched_form_overrides_no_value_that_can_be_saved(parsed):
    for dag_id in ("msc_train_colorer", "msc_train_sections", "msc_annotate"):
        submitted = {name: field["value"] for name, field in parsed["dags"][dag_id]["form"].items()}
        assert filled_in(submitted).keys() <= set(ONE_RUN_ONLY)
    assert parsed["dags"]["msc_train_colorer"]["form"]["require_approval"]["schema"]["enum"] == [None, True, False]


def test_the_form_of_msc_promote_insists_on_a_version_and_a_reason(parsed):
    for name in ("version", "reason"):
        field = parsed["dags"]["msc_promote"]["form"][name]
        assert (field["schema"]["type"], bool(field["value"])) == ("string", False)
