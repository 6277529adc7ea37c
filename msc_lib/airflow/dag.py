"""What all our DAGs have in common."""

from datetime import timedelta
from typing import Any

from airflow.sdk import DAG, CronTriggerTimetable

from msc_lib.airflow.form import form_of
from msc_lib.airflow.notifications import notify_of_failure
from msc_lib.airflow.tasks import key_of, record_failure
from msc_lib.steps.pipelines import Pipeline

_TASK_DEFAULTS = {
    "owner": "msc",
    # At least 5, 10, 20 ... seconds, and at most twice that: five to ten minutes, which outlasts a server's restart.
    "retries": 6,
    "retry_delay": timedelta(seconds=5),
    "retry_exponential_backoff": 2,
    # A task that hangs would keep every later run waiting. Training that is cut short resumes from its checkpoint.
    "execution_timeout": timedelta(hours=12),
}


def pipeline_dag(pipeline: Pipeline, runbook: str | None, **options: Any) -> DAG:
    return DAG(
        pipeline.dag_id,
        description=(runbook or "").strip().partition("\n")[0],
        doc_md=runbook,
        params=form_of(pipeline),
        catchup=False,
        # A second run would only repeat the first one's work.
        max_active_runs=1,
        default_args=_TASK_DEFAULTS,
        # Airflow calls each one even if another raises, so a database that is down still gets reported.
        on_failure_callback=[record_failure, notify_of_failure],
        tags={"msc"},
        user_defined_macros={"run_key": key_of},
        **options,
    )


def at(cron: str) -> CronTriggerTimetable:
    """A schedule whose first run waits for its turn, where Airflow's default would start it on unpausing."""
    return CronTriggerTimetable(cron, timezone="UTC", run_immediately=timedelta(0))
