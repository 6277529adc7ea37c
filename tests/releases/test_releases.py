"""What a released format stored must open, whole, in this code. Each folder here is frozen: add one, never edit one.

A folder holds a dump of the result schemas, the store's models, and what both held when they were made. All of it
comes from synthetic notes.
"""

import gzip
import json
import subprocess
from pathlib import Path

import pytest

from msc_lib.annotator import Annotator
from msc_lib.postgres.database import results_database
from msc_lib.render.jsonl import render_lines
from msc_lib.results.migrations import migrate
from msc_lib.stack.programs import program
from msc_lib.store import registry
from msc_lib.store.object_store import FolderStore
from tests.pipeline import Site

pytestmark = pytest.mark.services


@pytest.mark.parametrize("release", sorted(Path(__file__).parent.glob("format-*")), ids=lambda path: path.name)
def test_a_released_database_and_its_models_still_open(release, connections, source_owner_url, servers):
    site = Site(connections, source_owner_url)
    expected = json.loads(gzip.decompress((release / "expected.json.gz").read_bytes()))
    restore = [program(servers.home, "pg_restore"), "--no-owner", "--no-acl", "--dbname", site.results_url]
    subprocess.run([*restore, release / "results.dump"], check=True)

    migrate(connections)

    for view, rows in expected["views"].items():
        found = [row for (row,) in site.query(f"SET timezone = UTC; SELECT to_jsonb(t) FROM msc.{view} t")]
        kept = [{column: row[column] for column in rows[0]} for row in found]  # a later release may add columns
        assert sorted(kept, key=str) == sorted(rows, key=str), view

    for version, line in expected["annotations"].items():
        with results_database(connections).transaction() as transaction:
            stored = registry.find_version(transaction, version)
        annotations = Annotator.from_models({stored.kind: stored.load(FolderStore(release))}).annotate(
            [expected["note"]], [""]
        )
        [record] = map(json.loads, render_lines(["note"], annotations))
        assert without_scores(record) == without_scores(line), version
        if annotations.coloring:
            assert annotations.coloring.probabilities[0] == pytest.approx(line["probabilities"], abs=1e-3)


def without_scores(record):
    """Their last digit depends on the processor."""
    spans = record["segments"] + record["sections"]
    return [{name: value for name, value in span.items() if name != "score"} for span in spans]
