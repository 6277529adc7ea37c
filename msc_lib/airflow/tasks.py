"""One task for each step. The same step code runs on the worker or, with MSC_PODS=true, in a pod."""

from collections.abc import Sequence
from typing import Any

from airflow.sdk import Asset, Context, get_current_context, task
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException

from msc_lib.airflow.notifications import check_notifiers, notify_of_candidate
from msc_lib.airflow.pods import pod_options, pods_enabled
from msc_lib.code_version import code_version
from msc_lib.errors import MscError
from msc_lib.steps.pipelines import Pipeline, Step, run_key

# An event on this asset says that another model is current.
CURRENT_MODELS = Asset("msc_current_models")
# And on this one, that msc_forget has ended. It may have stopped a run of msc_annotate, which must then start again.
FORGOTTEN_PATIENTS = Asset("msc_forgotten_patients")
_CHANGES_CURRENT = ("promoted", "approved", "pinned")


def key_of(dag_run: Any) -> str:
    return run_key(dag_run.dag_id, dag_run.run_id, dag_run.run_after)


def step_task(pipeline: Pipeline, name: str, *, outlets: Sequence[Asset] = ()) -> Any:
    step = pipeline.step(name)
    if step.place != "worker" and pods_enabled():
        from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator

        return KubernetesPodOperator(task_id=name, **_pod(step))

    @task(task_id=name, outlets=list(outlets), multiple_outputs=False)
    def on_worker() -> dict[str, Any]:
        counts = _run_on_worker(pipeline, step)
        if counts.get("decision") == "awaiting_approval":
            notify_of_candidate(get_current_context(), counts["version"], counts["outcome"])
        # A skipped task sends no asset event.
        if CURRENT_MODELS in outlets and counts["decision"] not in _CHANGES_CURRENT:
            raise AirflowSkipException(counts["outcome"])
        return counts

    return on_worker()


def plan_task(pipeline: Pipeline) -> Any:
    @task(multiple_outputs=False)
    def plan() -> list[int]:
        return list(range(_run_on_worker(pipeline, pipeline.step("plan"))["shards"]))

    return plan()


def shard_tasks(pipeline: Pipeline, name: str, shards: Any) -> Any:
    step = pipeline.step(name)
    if pods_enabled():
        from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator

        arguments = shards.map(lambda shard: ["--shard", str(shard)])
        return KubernetesPodOperator.partial(task_id=name, **_pod(step)).expand(arguments=arguments)

    @task(task_id=name, multiple_outputs=False)
    def on_worker(shard: int) -> dict[str, Any]:
        return _run_on_worker(pipeline, step, shard)

    return on_worker.expand(shard=shards)


def record_failure(context: Context) -> None:
    """A step records its own failure, but not if it was killed, or if its pod never reached the database."""
    from msc_lib.airflow.connections import resolve_connections
    from msc_lib.postgres.database import results_database
    from msc_lib.results.runs import fail_unfinished

    with results_database(resolve_connections()).transaction() as transaction:
        fail_unfinished(transaction, context["dag"].dag_id, context["run_id"])


def _pod(step: Step) -> dict[str, Any]:
    options = pod_options(gpu=step.place == "gpu_pod")
    command = ["msc", "step", step.name, "--run", "{{ run_key(dag_run) }}", "--code-version", code_version()]
    return options | {"cmds": command}


def _run_on_worker(pipeline: Pipeline, step: Step, shard: int | None = None) -> dict[str, Any]:
    from msc_lib.airflow.connections import require_kubernetes_connection, resolve_connections
    from msc_lib.connections import MissingConnectionError
    from msc_lib.steps.runner import run_step, start_run

    dag_run = get_current_context()["dag_run"]
    is_first = step == pipeline.steps[0]
    if is_first:
        check_notifiers()
    try:
        connections = resolve_connections()
        if is_first:
            if pods_enabled() and any(each.place != "worker" for each in pipeline.steps):
                require_kubernetes_connection()
            # Not `params`, which ignores the form where dag_run_conf_overrides_params is off.
            typed = dag_run.conf or {}
            by_hand = dag_run.run_type not in ("scheduled", "asset_triggered")
            start_run(
                connections,
                pipeline,
                key_of(dag_run),
                dag_run.run_id,
                typed if by_hand else None,
                dag_run.triggering_user_name,
            )
        counts = run_step(connections, key_of(dag_run), step.name, shard)
    except MscError as error:
        # Airflow also calls a connection missing when its secrets backend is down. The first step did find it.
        retryable = error.retryable or (isinstance(error, MissingConnectionError) and not is_first)
        raise error if retryable else AirflowFailException(str(error)) from None
    if "skipped" in counts:
        raise AirflowSkipException(counts["skipped"])
    return counts
