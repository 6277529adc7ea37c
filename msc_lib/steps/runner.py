"""Runs one step of one run, the same way on an Airflow worker, in a pod and in a test."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module
from typing import Any

from msc_lib.connections import Connections
from msc_lib.errors import MscError
from msc_lib.postgres.database import results_database
from msc_lib.postgres.schema_version import require_release_schema
from msc_lib.results import runs, site
from msc_lib.sources.database_source import SourceSchemas
from msc_lib.steps.params import ONE_RUN_ONLY
from msc_lib.steps.pipelines import MODEL_PARAMS, PIPELINES, Pipeline, Step
from msc_lib.steps.run import Run
from msc_lib.steps.safe_errors import safe_errors
from msc_lib.store.workspace import Counts

log = logging.getLogger(__name__)


def start_run(
    connections: Connections, pipeline: Pipeline, key: str, airflow_run_id: str, typed: Mapping[str, Any] | None
) -> None:
    """Records the run with the parameters that someone `typed`, or with the site's saved ones if nobody did."""
    with results_database(connections).transaction() as transaction:
        require_release_schema(transaction)
        values = pipeline.checked(site.saved_parameters(transaction, pipeline.dag_id) if typed is None else typed)
        is_new = runs.add_run(transaction, key, pipeline.dag_id, airflow_run_id, values, by_hand=typed is not None)
        if is_new and values.get("save_parameters"):
            defaults = pipeline.checked({})
            changed = {name: value for name, value in values.items() if value != defaults[name]}
            site.save_parameters(
                transaction, pipeline.dag_id, {name: changed[name] for name in changed if name not in ONE_RUN_ONLY}
            )


def run_step(connections: Connections, key: str, name: str, shard: int | None = None) -> Counts:
    """Does the step, unless an earlier attempt has. Counts that hold `skipped` end the run, and say why."""
    marker = runs.step_marker(name, shard)
    with safe_errors(), results_database(connections).transaction() as transaction:
        require_release_schema(transaction)
        row = runs.read_run(transaction, key)
        counts = runs.finished_step(transaction, key, marker)
        runs.set_state(transaction, key, "running")
    run = Run(key, PIPELINES[row.dag_id], row.parameters, SourceSchemas(**row.source_schemas), connections, row.by_hand)
    step = run.pipeline.step(name)
    try:
        with safe_errors():
            if counts is not None:
                log.info("An earlier attempt finished %s; its result stands.", marker)
            elif row.state in ("succeeded", "skipped"):
                return {"skipped": row.message}
            else:
                counts = _call(run, step, shard)
            _finish(run, step, marker, counts)
    except MscError as error:
        with suppress(MscError), run.results.transaction() as transaction:
            runs.set_state(transaction, key, "failed", f"{marker}: {error}")
        raise
    for figure, value in counts.items():
        log.info("%s: %s", figure, value)
    return counts


def step_function(step: Step) -> Any:
    return getattr(import_module(f"msc_lib.steps.{step.package}.{step.name}"), step.name)


def _call(run: Run, step: Step, shard: int | None) -> Counts:
    if step == run.pipeline.steps[0]:
        run.work.try_out()
    if step.is_model_step:
        arguments: tuple[Any, ...] = (run.work, run.params(MODEL_PARAMS[run.kind]))
    else:
        arguments = (run,) if shard is None else (run, shard)
    counts: Counts = step_function(step)(*arguments)
    return counts


def _finish(run: Run, step: Step, marker: str, counts: Counts) -> None:
    is_last = step == run.pipeline.steps[-1]
    with run.results.transaction() as transaction:
        runs.finish_step(transaction, run.key, marker, counts)
        if "skipped" in counts:
            runs.set_state(transaction, run.key, "skipped", str(counts["skipped"]))
        elif is_last:
            runs.set_state(transaction, run.key, "succeeded", str(counts["outcome"]))
    if is_last or "skipped" in counts:
        with run.results.transaction() as transaction:
            runs.prune_work_files(transaction, run.work.store)
