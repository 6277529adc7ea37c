"""Whether the heavy steps run in pods, the `MSC_POD_*` settings, and the pod that each step gets."""

import os
from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeInt, PositiveInt, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from msc_lib.errors import MscError

_PREFIX = "MSC_POD_"
Memory = Annotated[str, Field(pattern=r"^[0-9.]+[MG]i?$")]
Toleration = dict[Literal["key", "operator", "value", "effect", "tolerationSeconds"], str | int]
GPU = "nvidia.com/gpu"
KUBERNETES_CONNECTION = "msc_kubernetes"
_SCRATCH = "/tmp"
_SWITCH = {"true": True, "1": True, "false": False, "0": False, "": False}


class PodSettings(BaseSettings):
    """Lists and mappings are JSON. The settings named `train_` apply to the step that trains the colorer."""

    model_config = SettingsConfigDict(env_prefix=_PREFIX, env_ignore_empty=True, frozen=True)

    image: str
    image_pull_secrets: list[str] = []
    namespace: str = "msc"
    service_account: str = "msc-step"
    secret: str = "msc-connections"
    cpus: PositiveInt = 1
    memory: Memory = "4Gi"
    node_selector: dict[str, str] = {}
    tolerations: list[Toleration] = []
    schedule_seconds: PositiveInt = 3600
    startup_seconds: PositiveInt = 900
    train_image: str | None = None
    train_gpus: NonNegativeInt | None = None
    train_memory: Memory = "8Gi"
    train_node_selector: dict[str, str] = {}


def read_pod_settings() -> PodSettings:
    known = [_PREFIX + name.upper() for name in PodSettings.model_fields]
    if unknown := [name for name in os.environ if name.startswith(_PREFIX) and name not in known]:
        raise MscError(f"There is no setting {unknown[0]}. The pod settings are: {', '.join(known)}.")
    try:
        return PodSettings()  # type: ignore[call-arg]
    except ValidationError as error:
        faults = (f"{_PREFIX}{str(fault['loc'][0]).upper()}: {fault['msg']}" for fault in error.errors())
        raise MscError(f"Pods are on, but their settings need mending. {'; '.join(faults)}.") from None
    except SettingsError as error:
        raise MscError(f"A {_PREFIX}* list or mapping is not valid JSON: {error}.") from None


def pods_enabled() -> bool:
    value = os.environ.get("MSC_PODS", "").strip().lower()
    if value not in _SWITCH:
        raise MscError(f"MSC_PODS is {value!r}. Set it to true or false.")
    return _SWITCH[value]


def pod_options(*, gpu: bool) -> dict[str, Any]:
    """Every keyword of KubernetesPodOperator but `task_id` and the command."""
    # These imports are slow, and DAG files need them only when pods are on.
    from kubernetes.client import models as k8s

    from msc_lib.airflow.pod_retries import PodRetryPolicy

    settings = read_pod_settings()
    # The usual image has no CUDA, so training asks for a GPU by default only where it has an image of its own.
    train_gpus = int(bool(settings.train_image)) if settings.train_gpus is None else settings.train_gpus
    gpus = {GPU: str(train_gpus)} if gpu and train_gpus else {}
    memory = settings.train_memory if gpu else settings.memory
    # GPU nodes are commonly tainted, to keep other pods off them.
    tolerations = settings.tolerations + [{"key": GPU, "operator": "Exists", "effect": "NoSchedule"}] * bool(gpus)
    return {
        # Left out, the operator would fall back to whichever cluster the worker's own kubeconfig names.
        "kubernetes_conn_id": KUBERNETES_CONNECTION,
        "namespace": settings.namespace,
        "image": (gpu and settings.train_image) or settings.image,
        "image_pull_secrets": [k8s.V1LocalObjectReference(name=name) for name in settings.image_pull_secrets],
        "labels": {"app.kubernetes.io/name": "msc"},
        # The spec names the Secret and never holds a credential, so neither does the log or the UI.
        "env_from": [k8s.V1EnvFromSource(secret_ref=k8s.V1SecretEnvSource(name=settings.secret))],
        "env_vars": {
            # Libraries size their thread pools by the node's cores, not by the pod's share of them.
            "OMP_NUM_THREADS": str(settings.cpus),
            "HOME": _SCRATCH,  # numba and torch cache there
            "PYTHONUNBUFFERED": "1",
            "MSC_GPUS": gpus.get(GPU, "0"),  # a step that was given one fails if it cannot use it
        },
        # No CPU limit, which would only throttle; memory is reserved in full, so that a busy node evicts others first.
        "container_resources": k8s.V1ResourceRequirements(
            requests={"cpu": str(settings.cpus), "memory": memory}, limits={"memory": memory, **gpus}
        ),
        "node_selector": settings.node_selector | (settings.train_node_selector if gpu else {}),
        "tolerations": [k8s.V1Toleration.model_validate(toleration) for toleration in tolerations],
        "service_account_name": settings.service_account,
        "automount_service_account_token": False,  # a step never calls Kubernetes
        # What the "restricted" Pod Security Standard asks for, and a root file system that cannot be written.
        "security_context": k8s.V1PodSecurityContext(
            run_as_non_root=True, seccomp_profile=k8s.V1SeccompProfile(type="RuntimeDefault")
        ),
        "container_security_context": k8s.V1SecurityContext(
            allow_privilege_escalation=False,
            capabilities=k8s.V1Capabilities(drop=["ALL"]),
            read_only_root_filesystem=True,
        ),
        "volumes": [k8s.V1Volume(name="scratch", empty_dir=k8s.V1EmptyDirVolumeSource())],
        "volume_mounts": [k8s.V1VolumeMount(name="scratch", mount_path=_SCRATCH)],
        # The operator's two minutes are too short to wait for a free GPU, or to pull a CUDA image.
        "schedule_timeout_seconds": settings.schedule_seconds,
        "startup_timeout_seconds": settings.startup_seconds,
        "startup_check_interval_seconds": 1,
        # The task's error is the end of the pod's log, which is the step's own error, and not the pod's long spec.
        "termination_message_policy": "FallbackToLogsOnError",
        "log_pod_spec_on_failure": False,
        "log_events_on_failure": True,  # where an eviction or a kill for memory shows
        "retry_policy": PodRetryPolicy(),
        # A step is PID 1 and so ignores SIGTERM. It has nothing to clean up, so kill it soon and free the GPU.
        "termination_grace_period": 1,
        "on_finish_action": "delete_pod",
        "durable": True,  # a worker that restarts finds its running pod again
        "deferrable": False,  # a deferred task streams no log, and needs a triggerer
        "do_xcom_push": False,  # its sidecar can hide a failure; results go through the stores
    }
