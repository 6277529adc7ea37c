"""The files that the plan leaves for the later steps of its run."""

from dataclasses import asdict, dataclass

from msc_lib.store.workspace import Counts, Workspace

SHARDS_FOLDER = "shards"  # source_table and note_id of the notes to annotate
GONE_FILE = "gone.parquet"  # note_id of the notes to take out of the base
BILLING_FILE = "billing.parquet"
SUPERSEDED: Counts = {"skipped": "Another run or a promotion has overtaken this run, so it publishes nothing."}


@dataclass(frozen=True)
class Plan:
    notes: int
    unchanged: int
    removed: int
    tolerated_failures: int

    def write(self, work: Workspace) -> None:
        work.write_json("plan.json", asdict(self))

    @classmethod
    def read(cls, work: Workspace) -> "Plan":
        return cls(**work.read_json("plan.json"))


def shard_file(shard: int) -> str:
    return f"{SHARDS_FOLDER}/{shard:04}.parquet"
