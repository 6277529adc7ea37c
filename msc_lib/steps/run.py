"""What a step knows of the run that it belongs to."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from msc_lib.connections import Connections
from msc_lib.models.files import Kind
from msc_lib.postgres.database import Database, results_database
from msc_lib.results.forgetting import forgotten_patients
from msc_lib.results.runs import WORK_FOLDER
from msc_lib.sources.database_source import DatabaseSource, open_source
from msc_lib.sources.database_tables import SourceSchemas
from msc_lib.steps.params import Params, parse_params
from msc_lib.steps.pipelines import Pipeline
from msc_lib.store.s3_store import S3Store
from msc_lib.store.workspace import Workspace


@dataclass(frozen=True)
class Run:
    key: str
    pipeline: Pipeline
    values: dict[str, Any]
    schemas: SourceSchemas
    connections: Connections

    def params(self, kind: type[Params]) -> Params:
        return parse_params(kind, self.values)

    @property
    def kind(self) -> Kind:
        assert self.pipeline.kind is not None, "only a training pipeline has a kind"
        return self.pipeline.kind

    @cached_property
    def results(self) -> Database:
        return results_database(self.connections)

    @cached_property
    def work(self) -> Workspace:
        return Workspace(S3Store(self.connections), f"{WORK_FOLDER}/{self.key}")

    @contextmanager
    def open_source(self) -> Iterator[DatabaseSource]:
        """The source, as if it had never held the forgotten patients."""
        with self.results.transaction() as transaction:
            forgotten = forgotten_patients(transaction)
        with open_source(self.connections, self.schemas, forgotten) as source:
            yield source
