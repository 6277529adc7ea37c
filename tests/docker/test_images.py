"""What can be checked of the images without a container engine."""

import re
import shutil
import subprocess
import sys

import pytest
import yaml

from tests.docs.pages import ROOT, commands

DOCKERFILE = (ROOT / "docker/Dockerfile").read_text()
COUNT_HITS = """
import numba

@numba.njit(cache=True)
def loop():
    return 1

loop()
print(sum(loop.stats.cache_hits.values()))
"""


def test_the_manual_builds_the_images_that_the_chart_names():
    [block] = commands("docs/kubernetes.md", "Images")
    assert all(f" AS {target}\n" in DOCKERFILE for target in re.findall(r"--target (\S+)", block))
    assert all(f"\nARG {name}=" in DOCKERFILE for name in re.findall(r"--build-arg (\w+)", block))
    values = re.sub(r'\n +tag: "', ":", (ROOT / "docker/helm-values.yaml").read_text())
    assert sorted(re.findall(r"-t (\S+)", block)) == sorted(re.findall(r'registry\.example[^"]+', values))


@pytest.mark.slow
def test_a_pod_reuses_what_its_image_compiled(tmp_path):
    image, programs = shutil.copytree(ROOT / "docker/step", tmp_path / "image"), tmp_path / "bin"
    programs.mkdir()
    (programs / "python").symlink_to(sys.executable)
    (programs / "msc").write_text(f"#!{sys.executable}{COUNT_HITS}")
    (programs / "msc").chmod(0o755)

    def hits(home):
        home.mkdir()
        environment = {"HOME": home, "PATH": f"{image}:{programs}:/usr/bin:/bin"}
        return int(subprocess.check_output(["msc"], env=environment))

    assert hits(tmp_path / "build") == 0
    (tmp_path / "build/numba").rename(image / "numba")
    assert hits(tmp_path / "pod") == 1


def test_image_and_chart_name_the_pinned_airflow():
    (pinned,) = re.findall(r"^apache-airflow==(.+)$", (ROOT / "constraints.txt").read_text(), re.MULTILINE)
    assert f"ARG AIRFLOW_VERSION={pinned}\n" in DOCKERFILE
    assert f'airflowVersion: "{pinned}"' in (ROOT / "docker/helm-values.yaml").read_text()


def test_the_pins_leave_room_for_the_fab_provider_of_the_airflow_image():
    assert "\npython-dateutil==2." in (ROOT / "constraints.txt").read_text()  # flask-appbuilder needs <3


def test_the_step_image_finds_the_driver_where_gke_mounts_it():
    assert re.search(r"^ENV LD_LIBRARY_PATH=\S*/usr/local/nvidia/lib64", DOCKERFILE, re.MULTILINE)


def test_the_chart_is_given_a_claim_and_resource_requests():
    values = yaml.safe_load((ROOT / "docker/helm-values.yaml").read_text())
    assert values["workers"]["celery"]["persistence"]["size"] == "10Gi"
    for part in ("scheduler", "apiServer", "dagProcessor"):
        assert values[part]["resources"]["requests"].keys() >= {"cpu", "memory"}
    assert "ephemeral-storage" in values["scheduler"]["resources"]["requests"]
