"""Measures the candidate, and the current model, on the same held-out patients."""

from dataclasses import replace
from importlib import import_module

from msc_lib.models.files import Kind, Model
from msc_lib.models.gate import CURRENT, headline
from msc_lib.models.metric import Metric
from msc_lib.steps.pipelines import MODEL_PARAMS
from msc_lib.steps.run import Run
from msc_lib.store import registry
from msc_lib.store.model_folder import DamagedModelError
from msc_lib.store.workspace import Counts, Workspace

RIVAL_FILE = "rival.json"


def measure(kind: Kind, work: Workspace, params: object, model: Model) -> list[Metric]:
    metrics: list[Metric] = import_module(f"msc_lib.steps.{kind}.measure").measure(work, params, model)
    return metrics


def evaluate(run: Run) -> Counts:
    params = run.params(MODEL_PARAMS[run.kind])
    metrics = measure(run.kind, run.work, params, run.work.read_model())
    counts: Counts = {name: round(value, 4) for name, value in headline(metrics).items()}
    with run.results.transaction() as transaction:
        rival = registry.current_versions(transaction).get(run.kind)
    if rival:
        try:
            figures = measure(run.kind, run.work, params, rival.load(run.work.store))
            metrics += [replace(metric, variant=CURRENT) for metric in figures if metric.variant is None]
            counts["compared_with"] = rival.version
        except DamagedModelError as error:
            # Retraining is a way out of this, so it must not fail here.
            counts["not_compared"] = str(error)
    run.work.write_metrics("evaluate", metrics)
    run.work.write_json(RIVAL_FILE, rival and rival.version)
    return counts
