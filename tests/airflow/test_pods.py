"""The unmodified operator, in the real Airflow, against a real API server and scheduler, under the shipped role."""

import base64
import json
from functools import partial

import pytest
import yaml
from cryptography.fernet import Fernet

from msc_lib.airflow.pods import GPU
from msc_lib.sources.loading import load_samples
from msc_lib.stack.programs import program
from tests.cluster.control_plane import PACKAGES, control_plane
from tests.cluster.node import LABELS, NAME, TAINT, Node, running_node
from tests.docs.pages import ROOT, commands
from tests.stack.harness import Harness, until

pytestmark = pytest.mark.airflow

VALUES = yaml.safe_load((ROOT / "docker/helm-values.yaml").read_text())
LAUNCHER = ("airflow", VALUES["scheduler"]["serviceAccount"]["name"])
SECRET = "/api/v1/namespaces/msc/secrets/msc-connections"
NOTES = 600


def core(kind: str, name: str, namespace: str | None = None) -> dict:
    return {"kind": kind, "metadata": {"name": name, "namespace": namespace}}


@pytest.fixture(scope="module")
def node(servers, tmp_path_factory):
    """In a cluster that was set up by the manual's own commands, as far as Helm."""
    folder = tmp_path_factory.mktemp("cluster")
    for_pods, pods_env = commands("docs/kubernetes.md", "The pods' namespace")
    for_airflow, airflow_env = commands("docs/kubernetes.md", "A new Airflow, from the Helm chart")
    (folder / "docker").symlink_to(ROOT / "docker")
    (folder / "pods.env").write_text(pods_env)
    (folder / "airflow.env").write_text(airflow_env)
    (folder / "metadata-url.txt").write_text("postgresql://user:password@host:5432/airflow")
    with control_plane(folder, partial(program, servers.home, packages=PACKAGES)) as plane:
        plane.shell(for_pods + for_airflow.partition("helm install")[0])
        plane.create(core("ServiceAccount", LAUNCHER[1], LAUNCHER[0]))
        with running_node(plane, tmp_path_factory.mktemp("scratch")) as node:
            yield node


@pytest.fixture(scope="module")
def airflow(servers, node, tmp_path_factory):
    """With pods on, and with no way to import the libraries that train."""
    absent = tmp_path_factory.mktemp("absent")
    for library in ("torch", "gensim", "sklearn"):
        (absent / f"{library}.py").write_text(f"raise ModuleNotFoundError(name={library!r})")
    kubeconfig = node.plane.kubeconfig(node.plane.token_of(*LAUNCHER))
    harness = Harness(servers)
    harness.restart_airflow(
        PYTHONPATH=str(absent),
        AIRFLOW__CORE__DAG_RUN_CONF_OVERRIDES_PARAMS="false",  # as some sites have it: shard_notes must still arrive
        MSC_PODS="true",
        MSC_POD_IMAGE="msc-step:test",
        MSC_POD_TRAIN_IMAGE="msc-step-cuda:test",
        MSC_POD_SCHEDULE_SECONDS="5",
        MSC_POD_NODE_SELECTOR=json.dumps(LABELS),
        MSC_POD_TOLERATIONS=json.dumps([TAINT]),
        AIRFLOW_CONN_MSC_KUBERNETES=json.dumps({"conn_type": "kubernetes", "extra": {"kube_config": kubeconfig}}),
    )
    harness.reset()
    load_samples(harness.access.source_owner_url(), NOTES)
    urls = {f"MSC_{name.upper()}": url.get_secret_value() for name, url in harness.connections}
    node.plane.send("PATCH", SECRET, {"stringData": urls})
    yield harness
    harness.close()


def pods_of(node: Node, dag_id: str) -> list:
    return [run for run in node.runs.values() if run.pod["metadata"]["labels"]["dag_id"] == dag_id]


def test_training_and_sharded_annotation_run_in_pods(airflow, node):
    airflow.pause("msc_annotate")  # or the promotion would start it, with a single shard
    training = airflow.trigger("msc_train_colorer", device="cpu")  # the node only claims to have a GPU
    worker = training.process("train")
    until(lambda: any(run.container["image"] == "msc-step-cuda:test" for run in node.runs.values()))
    worker.kill()  # its next attempt must find the pod again, and start no second one
    training.succeed()
    annotation = airflow.trigger("msc_annotate", shard_notes=NOTES // 2).succeed()
    airflow.pause("msc_annotate", paused=False)

    steps = {run.pod["metadata"]["labels"]["task_id"]: run for run in pods_of(node, "msc_train_colorer")}
    assert (len(pods_of(node, "msc_train_colorer")), training.named("train")[0]["try_number"]) == (len(steps), 2)
    assert list(steps) == ["preprocess", "embed", "balance", "train", "learn_billing", "learn_passages", "evaluate"]
    with_gpu = {
        name: run.container["image"] for name, run in steps.items() if GPU in run.container["resources"]["limits"]
    }
    assert with_gpu == {"train": "msc-step-cuda:test"}
    assert steps["train"].log[-1][1].strip() in training.text("train").replace("\\'", "'")
    assert sorted(run.container["args"] for run in pods_of(node, "msc_annotate")) == [
        ["--shard", "0"],
        ["--shard", "1"],
    ]

    published, skipped = (
        airflow.query(f"SELECT count(*) FROM msc.{table}")[0][0] for table in ("notes", "skipped_notes")
    )
    assert published + skipped == NOTES
    assert airflow.query("SELECT count(DISTINCT note_id) FROM msc.note_segments")[0][0] > NOTES / 2
    until(lambda: not node.pods(), seconds=10)

    shown = [json.dumps([run.pod for run in node.runs.values()]), annotation.text("annotate")]
    shown += [json.dumps(run.tasks()) for run in (training, annotation)] + [training.text(step) for step in steps]
    assert "msc-connections" in shown[0]
    assert not [name for name, secret in airflow.access.secrets.items() if any(secret in text for text in shown)]


def test_each_lasting_fault_of_a_pod_fails_its_task_at_once_with_its_cause(airflow, node):
    def log_of_one_more_attempt() -> str:
        attempts = run.named("find_sections")[0]["try_number"]
        run.clear("find_sections")
        until(lambda: [task["try_number"] for task in run.named("find_sections")] == [attempts + 1])
        assert run.wait() == "failed"
        (task,) = run.named("find_sections")
        assert task["try_number"] == attempts + 1
        return str(run.log(task, attempts + 1))

    right = airflow.connections.results_url.get_secret_value()
    node.plane.send("PATCH", SECRET, {"stringData": {"MSC_RESULTS_URL": right.replace("@", "wrong@")}})
    try:
        run = airflow.trigger("msc_train_sections", force=True)
        assert run.wait() == "failed"
    finally:
        node.plane.send("PATCH", SECRET, {"stringData": {"MSC_RESULTS_URL": right}})
    assert list(run.errors()) == ["find_sections"]
    assert "password authentication failed" in run.errors()["find_sections"]
    assert run.named("find_sections")[0]["try_number"] == 1
    assert "Forbidden" not in run.text("find_sections")
    until(lambda: airflow.query("SELECT FROM msc.runs WHERE airflow_run_id = %s AND state = 'failed'", run.run_id), 60)

    node.plane.shell(f"kubectl cordon {NAME}")
    log = log_of_one_more_attempt()
    node.plane.shell(f"kubectl uncordon {NAME}")
    assert "were unschedulable" in log
    assert "raise MSC_POD_SCHEDULE_SECONDS" in log
    until(lambda: not node.pods(), seconds=10)

    node.plane.shell("kubectl -n msc delete rolebinding msc-launcher")
    log = log_of_one_more_attempt()
    node.plane.shell("kubectl apply -f docker/kubernetes/")
    assert "is forbidden" in log
    assert "Apply docker/kubernetes/" in log


def test_the_manuals_commands_make_the_secrets_that_the_chart_is_given(node):
    secrets = {
        secret["metadata"]["name"]: secret["data"]
        for secret in node.plane.send("GET", f"/api/v1/namespaces/{LAUNCHER[0]}/secrets")["items"]
    }
    assert "connection" in secrets[VALUES["data"]["metadataSecretName"]]
    assert "jwt-secret" in secrets[VALUES["jwtSecretName"]]
    assert "api-secret-key" in secrets[VALUES["apiSecretKeySecretName"]]
    assert "AIRFLOW_CONN_MSC_STORE" in secrets[yaml.safe_load(VALUES["extraEnvFrom"])[0]["secretRef"]["name"]]
    cipher = Fernet(base64.b64decode(secrets[VALUES["fernetKeySecretName"]]["fernet-key"]))
    assert cipher.decrypt(cipher.encrypt(b"password")) == b"password"


@pytest.mark.parametrize("path", [SECRET, "/api/v1/namespaces/default/pods", "/api/v1/namespaces/msc/pods/any/exec"])
def test_the_role_allows_nothing_else(node, path):
    with node.plane.client(node.plane.token_of(*LAUNCHER)) as launcher:
        assert launcher.get("/api/v1/namespaces/msc/pods").status_code == 200
        assert launcher.get(path).status_code == 403


def test_the_namespace_admits_no_pod_that_could_run_as_root(node):
    spec = {"serviceAccountName": "msc-step", "containers": [{"name": "base", "image": "msc-step:test"}]}
    with pytest.raises(AssertionError, match="runAsNonRoot != true"):
        node.plane.create(core("Pod", "plain", "msc") | {"spec": spec})
