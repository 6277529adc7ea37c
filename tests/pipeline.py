"""A site for tests: real services, small models that are trained once, and a view of all that is published."""

import tempfile
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from benchmarks.trained import train_model
from msc_lib.connections import Connections
from msc_lib.models.metric import Metric
from msc_lib.postgres.database import results_database
from msc_lib.steps.local import run_pipeline
from msc_lib.steps.pipelines import PIPELINES, run_key
from msc_lib.steps.runner import run_step, start_run
from msc_lib.store import registry
from msc_lib.store.model_folder import Lineage
from msc_lib.store.s3_store import S3Store
from msc_lib.synthetic.folder import write_folder
from tests.stack.harness import execute

PUBLIC = (
    "colored_notes",
    "note_segments",
    "note_passages",
    "note_sections",
    "note_chapters",
    "keywords",
    "skipped_notes",
)
SUMMARIES = ("note_counts", "chapter_counts", "topic_counts", "term_counts", "header_counts", "admission_chapters")


@cache
def trained(kind, seed=0):
    with tempfile.TemporaryDirectory() as scratch:
        write_folder(Path(scratch), 300, seed=seed)
        return train_model(kind, Path(scratch), seed=seed)


@dataclass
class Site:
    connections: Connections
    source_owner_url: str

    @property
    def results_url(self):
        return self.connections.results_url.get_secret_value()

    def source(self, statement, *values):
        return execute(self.source_owner_url, statement, *values)

    def query(self, statement, *values):
        return execute(self.results_url, statement, *values)

    def value(self, statement, *values):
        return self.query(statement, *values)[0][0]

    def install(self, kind, seed=0, model=None):
        """Makes a ready-trained model current, and returns its version."""
        key = uuid.uuid4().hex[:8]
        lineage = Lineage(kind, {"preset": "default", "categories": [], "patients": None}, 300, 30, "test", "test")
        with results_database(self.connections).transaction() as transaction:
            store, model = S3Store(self.connections), model or trained(kind, seed)
            name = registry.add_version(transaction, store, key, model, lineage, [Metric("seed", seed)])
            registry.record_decision(transaction, key, registry.find_version(transaction, name), "approved", "A test.")
        return name

    def run(self, dag_id, **values):
        return run_pipeline(self.connections, dag_id, **values)

    def start(self, dag_id, typed):
        """Starts a run, and returns a function that does one of its steps."""
        run_id = uuid.uuid4().hex
        key = run_key(dag_id, run_id, datetime.now(UTC))
        start_run(self.connections, PIPELINES[dag_id], key, run_id, typed)
        return lambda step, shard=None: run_step(self.connections, key, step, shard)

    def published(self):
        """Every published row, and the summaries behind the views."""
        queries = {name: f"SELECT t::text FROM msc.{name} t" for name in ("notes", *PUBLIC)} | {
            name: f"SELECT (to_jsonb(t) - 'generation')::text FROM msc_data.{name} t NATURAL JOIN "
            "(SELECT generation FROM msc_data.publication) p"
            for name in ("admissions", "problem_counts", *SUMMARIES)
        }
        return {name: sorted(self.query(query)) for name, query in queries.items()}

    def undisturbed(self):
        """What annotating everything afresh publishes."""
        self.run("msc_annotate", force=True)
        return self.published()
