"""Runs one step of one run, the same way on an Airflow worker, in a pod and in a test."""

import json
import logging
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from msc_lib.connections import Connections
from msc_lib.errors import MscError
from msc_lib.postgres.database import Transaction, results_database
from msc_lib.postgres.schema_version import require_release_schema
from msc_lib.results import runs, site
from msc_lib.sources.database_tables import SourceSchemas
from msc_lib.steps.functions import call_step, model_step
from msc_lib.steps.params import filled_in
from msc_lib.steps.pipelines import FORGET, MODEL_PARAMS, PIPELINES, Pipeline, Step
from msc_lib.steps.run import Run
from msc_lib.steps.safe_errors import safe_errors
from msc_lib.store.workspace import Counts

log = logging.getLogger(__name__)


def start_run(
    connections: Connections,
    pipeline: Pipeline,
    key: str,
    airflow_run_id: str,
    typed: Mapping[str, Any] | None,
    triggered_by: str | None = None,
) -> None:
    """Records the run with its parameters: what someone `typed`, else what the site saved, else the defaults.

    `typed` is None for a run that started by itself.
    """
    given = filled_in(typed or {})
    with results_database(connections).transaction() as transaction:
        require_release_schema(transaction)
        saved = site.saved_parameters(transaction, pipeline.dag_id)
        applied = pipeline.saved_that_apply(saved, given)
        try:
            values = pipeline.checked(applied | given)
        except MscError as error:
            if not applied:
                raise
            raise MscError(
                f"{error} These saved values apply too: {_listed(applied)}. To do without one, name it in ignore_saved."
            ) from None
        if runs.add_run(
            transaction,
            key,
            pipeline.dag_id,
            airflow_run_id,
            values,
            by_hand=typed is not None,
            triggered_by=triggered_by,
        ):
            log.info("Saved values that apply: %s.", _listed(applied))
            if set_aside := {name: value for name, value in saved.items() if name not in applied}:
                log.info("Saved values that this run overrides or ignores: %s.", _listed(set_aside))


def run_step(connections: Connections, key: str, name: str, shard: int | None = None) -> Counts:
    """Does the step, unless an earlier attempt has. Counts that hold `skipped` end the run, and say why."""
    with safe_errors(), results_database(connections).transaction() as transaction:
        require_release_schema(transaction)
        row = runs.read_run(transaction, key)
    run = Run(key, PIPELINES[row.dag_id], row.parameters, SourceSchemas(**row.source_schemas), connections)
    step = run.pipeline.step(name)
    with runs.step_in_progress(run.results, key, uses_data=not step.is_model_step and run.pipeline != FORGET):
        return _attempt(run, step, shard)


def _attempt(run: Run, step: Step, shard: int | None) -> Counts:
    key, marker = run.key, runs.step_marker(step.name, shard)
    with safe_errors(), run.results.transaction() as transaction:
        row = runs.read_run(transaction, key)  # again, since msc_forget may have stopped it while this step waited
        if row.is_stopped:
            runs.set_state(transaction, key, "skipped", runs.STOPPED)
            return {"skipped": runs.STOPPED}
        counts = runs.finished_step(transaction, key, marker)
        runs.set_state(transaction, key, "running")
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


def _call(run: Run, step: Step, shard: int | None) -> Counts:
    if step == run.pipeline.steps[0]:
        run.work.check_access()
    if step.is_model_step:
        return model_step(run.kind, step.name)(run.work, run.params(MODEL_PARAMS[run.kind]))
    return call_step(run, step.name, shard)


def _finish(run: Run, step: Step, marker: str, counts: Counts) -> None:
    is_skipped = "skipped" in counts
    ends_run = is_skipped or step == run.pipeline.steps[-1]
    with run.results.transaction() as transaction:
        runs.finish_step(transaction, run.key, marker, counts)
        if ends_run:
            message = str(counts["skipped" if is_skipped else "outcome"])
            # Only now: any earlier step might still have refused a value.
            if run.values.get("save_parameters"):
                message += f" {_save_parameters(transaction, run)}"
            runs.set_state(transaction, run.key, "skipped" if is_skipped else "succeeded", message)
    if ends_run:
        with run.results.transaction() as transaction:
            runs.prune_work_files(transaction, run.work.store)


def _save_parameters(transaction: Transaction, run: Run) -> str:
    values = run.pipeline.worth_saving(run.values)
    if site.save_parameters(transaction, run.pipeline.dag_id, values, run.key):
        message = f"Saved values from now on: {_listed(values)}."
    else:
        message = "The saved values stay as they are, since they were last saved after this run began."
    log.info("%s", message)
    return message


def _listed(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={json.dumps(values[name], ensure_ascii=False)}" for name in sorted(values)) or "none"
