import re
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

from msc_lib.airflow.pods import GPU, PodSettings, pod_options, pods_enabled
from msc_lib.errors import MscError


@pytest.fixture(autouse=True)
def image(monkeypatch, tmp_path):
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path))
    monkeypatch.setenv("MSC_POD_IMAGE", "msc-step:1")


@pytest.mark.parametrize(("value", "expected"), [("", False), ("false", False), ("True", True), ("1", True)])
def test_the_switch(monkeypatch, value, expected):
    monkeypatch.setenv("MSC_PODS", value)
    assert pods_enabled() is expected


def test_a_misspelt_switch_does_not_mean_off(monkeypatch):
    monkeypatch.setenv("MSC_PODS", "ture")
    with pytest.raises(MscError, match="true or false"):
        pods_enabled()


def test_asking_whether_pods_are_on_imports_nothing_slow():
    code = "import sys, msc_lib.airflow.pods; print({'airflow', 'kubernetes'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.slow
def test_only_training_gets_the_gpu_and_its_settings(monkeypatch):
    monkeypatch.setenv("MSC_POD_TRAIN_IMAGE", "msc-step-cuda:1")
    monkeypatch.setenv("MSC_POD_NODE_SELECTOR", '{"zone": "a"}')
    monkeypatch.setenv("MSC_POD_TRAIN_NODE_SELECTOR", '{"card": "l4"}')
    monkeypatch.setenv("MSC_POD_TOLERATIONS", '[{"key": "spot", "operator": "Exists", "tolerationSeconds": 9}]')

    def summary(gpu: bool) -> tuple:
        options = pod_options(gpu=gpu)
        tolerated = {toleration.key: toleration.toleration_seconds for toleration in options["tolerations"]}
        return options["image"], options["container_resources"].limits, options["node_selector"], tolerated

    assert summary(False) == ("msc-step:1", {"memory": "4Gi"}, {"zone": "a"}, {"spot": 9})
    selector = {"zone": "a", "card": "l4"}
    assert summary(True) == ("msc-step-cuda:1", {"memory": "8Gi", GPU: "1"}, selector, {"spot": 9, GPU: None})
    monkeypatch.setenv("MSC_POD_TRAIN_GPUS", "0")
    assert summary(True) == ("msc-step-cuda:1", {"memory": "8Gi"}, selector, {"spot": 9})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("MSC_POD_IMAGE", "", "MSC_POD_IMAGE: Field required"),
        ("MSC_POD_MEMORY", "4", "MSC_POD_MEMORY: String should match"),
        ("MSC_POD_NODE_SELECTOR", "zone=a", "not valid JSON.*node_selector"),
        ("MSC_POD_TOLERATIONS", '[{"kye": "spot"}]', "MSC_POD_TOLERATIONS"),
        ("MSC_POD_NAMSPACE", "x", "no setting MSC_POD_NAMSPACE.*MSC_POD_NAMESPACE"),
    ],
)
def test_a_wrong_setting_is_named(monkeypatch, name, value, cause):
    monkeypatch.setenv(name, value)
    with pytest.raises(MscError, match=cause):
        pod_options(gpu=False)


@pytest.mark.slow
def test_a_pod_that_was_given_a_gpu_does_not_train_on_the_cpu_unasked(monkeypatch):
    from msc_lib.coloring.device import choose_device

    monkeypatch.setattr("torch.cuda.is_available", lambda: False)

    def device_in_pod(wanted):
        with monkeypatch.context() as pod:
            for name, value in pod_options(gpu=True)["env_vars"].items():
                pod.setenv(name, value)
            return choose_device(wanted).type

    assert device_in_pod("auto") == "cpu"  # with only the required settings, it is given none
    monkeypatch.setenv("MSC_POD_TRAIN_GPUS", "1")
    monkeypatch.setattr("torch.version.cuda", None)
    with pytest.raises(MscError, match=r"given a GPU.*built without CUDA.*MSC_POD_TRAIN_IMAGE.*MSC_POD_TRAIN_GPUS=0"):
        device_in_pod("auto")

    monkeypatch.setattr("torch.version.cuda", "13.0")
    for said, remedy in [("Found no NVIDIA driver", "LD_LIBRARY_PATH"), ("The NVIDIA driver is too old", "older CUDA")]:
        monkeypatch.setattr("torch.cuda.init", Mock(side_effect=RuntimeError(said)))
        with pytest.raises(MscError, match=f"given a GPU.*{said}.*{remedy}"):
            device_in_pod("auto")

    assert device_in_pod("cpu") == "cpu"
    monkeypatch.setenv("MSC_POD_TRAIN_GPUS", "0")
    assert device_in_pod("auto") == "cpu"


def test_the_manual_lists_every_setting():
    manual = (Path(__file__).parents[2] / "docs/kubernetes.md").read_text()
    listed = re.findall(r"^\| `MSC_POD_(\w+)` \|", manual, re.MULTILINE)
    assert listed == [name.upper() for name in PodSettings.model_fields]
