"""The pipelines without Airflow: in this process, one step after another."""

import logging
import tempfile
import uuid
from collections.abc import Mapping
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from msc_lib.connections import Connections
from msc_lib.models.files import Kind
from msc_lib.models.metric import Metric
from msc_lib.sources.source import Source
from msc_lib.steps.functions import model_step
from msc_lib.steps.params import parse_params
from msc_lib.steps.pipelines import MODEL_PARAMS, PIPELINES, run_key
from msc_lib.steps.runner import run_step, start_run
from msc_lib.steps.training.extraction import extract_notes
from msc_lib.steps.training.promotion import measure
from msc_lib.store.model_folder import write_model
from msc_lib.store.object_store import FolderStore
from msc_lib.store.workspace import Counts, Workspace

log = logging.getLogger(__name__)


def train_from_source(kind: Kind, source: Source, out: Path, values: Mapping[str, Any]) -> list[Metric]:
    """Writes the model to `out/<kind>`, with no service running, and returns its figures."""
    params = parse_params(MODEL_PARAMS[kind], values)
    with tempfile.TemporaryDirectory(prefix="msc-train-") as scratch:
        work = Workspace(FolderStore(Path(scratch)), "work")
        extraction = extract_notes(source, work, kind, corrections={})
        _report("extract", extraction.counts())
        for step in PIPELINES[f"msc_train_{kind}"].steps:
            if step.is_model_step:
                _report(step.name, model_step(kind, step.name)(work, params))
        model = work.read_model()
        # A refitted model has seen the test split, so no figure on it would mean anything.
        metrics = work.read_metrics() + ([] if values.get("refit") else measure(kind, work, params, model))
    write_model(FolderStore(out), kind, model, extraction.lineage(kind, asdict(params)), metrics)
    return metrics


def _report(step: str, counts: Counts) -> None:
    log.info("%s: %s", step, ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in counts.items()))


def run_pipeline(connections: Connections, dag_id: str, **values: Any) -> Counts:
    """What triggering the DAG does, against the same services. Returns the last step's counts."""
    pipeline, run_id = PIPELINES[dag_id], f"local__{uuid.uuid4()}"
    key = run_key(dag_id, run_id, datetime.now(UTC))
    start_run(connections, pipeline, key, run_id, values)
    counts: Counts = {}
    for step in pipeline.steps:
        for shard in range(int(counts["shards"])) if "shards" in counts else [None]:
            counts = run_step(connections, key, step.name, shard)
        if "skipped" in counts:
            break
    return counts
