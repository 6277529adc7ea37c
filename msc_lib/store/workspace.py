"""One run's work files in the object store: how its steps hand results to each other."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from msc_lib.errors import MscError
from msc_lib.models.files import Model
from msc_lib.models.metric import Metric
from msc_lib.store.object_store import MissingObjectError, ObjectStore

Counts = dict[str, int | float | str]  # what a step returns, for the log and XCom: never note text


@dataclass(frozen=True)
class Workspace:
    store: ObjectStore
    folder: str

    def put(self, name: str, content: bytes) -> None:
        self.store.put(f"{self.folder}/{name}", content)

    def get(self, name: str) -> bytes:
        try:
            return self.store.get(f"{self.folder}/{name}")
        except MissingObjectError as error:
            raise MscError(
                f"{error} A failed run's files are kept for a week: after that, trigger a new run. "
                "With pods, check that MSC_STORE_URL names the bucket of msc_store."
            ) from None

    def exists(self, name: str) -> bool:
        return self.store.exists(f"{self.folder}/{name}")

    def names(self, folder: str) -> list[str]:
        return [key.removeprefix(f"{self.folder}/") for key in self.store.keys(f"{self.folder}/{folder}")]

    def remove(self, folder: str) -> None:
        self.store.remove(f"{self.folder}/{folder}")

    def check_access(self) -> None:
        """Writes, reads and deletes a file, so that a missing permission stops a run at its start, not at its end."""
        self.put("trial/empty", b"")
        self.get("trial/empty")
        self.remove("trial")

    def write_json(self, name: str, value: object) -> None:
        self.put(name, json.dumps(value).encode())

    def read_json(self, name: str) -> Any:
        return json.loads(self.get(name))

    def write_table(self, name: str, table: pa.Table) -> None:
        sink = pa.BufferOutputStream()
        pq.write_table(table, sink, compression="lz4")
        self.put(name, sink.getvalue().to_pybytes())

    def read_table(self, name: str, columns: Sequence[str] | None = None) -> pa.Table:
        return pq.ParquetFile(pa.BufferReader(self.get(name))).read(columns=columns)

    def read_parts(self, folder: str, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
        return (self.read_table(name, columns) for name in self.names(folder))

    def write_metrics(self, step: str, metrics: Iterable[Metric]) -> None:
        """Figures that go into the model's manifest and `model_metrics`."""
        self.write_json(f"metrics/{step}.json", [asdict(metric) for metric in metrics])

    def read_metrics(self) -> list[Metric]:
        return [Metric(**row) for name in self.names("metrics") for row in self.read_json(name)]

    def write_model(self, model: Model) -> None:
        for name, content in model.to_files().items():
            self.put(f"model/{name}", content)

    def read_model(self) -> Model:
        return Model.from_files({name.removeprefix("model/"): self.get(name) for name in self.names("model")})
