"""Writes the frozen folder of the present formats, from synthetic notes: `pytest tests/releases/freeze.py`."""

import gzip
import json
import subprocess
from pathlib import Path

from msc_lib.results.migrations import migrate
from msc_lib.sources.loading import load_samples
from msc_lib.stack.programs import program
from msc_lib.store.model_folder import FORMAT
from msc_lib.store.object_store import FolderStore
from msc_lib.store.s3_store import S3Store
from tests.pipeline import Site
from tests.releases.test_releases import annotation_by, rows_of

NOTE = """CHIEF COMPLAINT:
Chest pain.

PAST MEDICAL HISTORY:
Congestive heart failure, hypertension and type 2 diabetes. Her mother had asthma.

FAMILY MEETING:
Held today.

ASSESSMENT:
No pneumonia. Possible sepsis. Acute renal failure is improving on furosemide.
"""


def test_freeze(connections, source_owner_url, servers):
    folder, site = Path(__file__).with_name(f"format-{FORMAT}"), Site(connections, source_owner_url)
    folder.mkdir()
    load_samples(source_owner_url, 300)
    migrate(connections)
    site.query("INSERT INTO msc.header_corrections (header, topic) VALUES ('family meeting', 'plan')")
    site.query("INSERT INTO msc.term_corrections (wording, code) VALUES ('room air', 'R09.02')")
    for kind in ("colorer", "sections"):
        site.run(f"msc_train_{kind}")
    versions = [name for (name,) in site.query("SELECT version FROM msc.model_versions WHERE version !~ 'builtin'")]
    for version in versions:
        site.run("msc_promote", action="pin", version=version, reason="A fixture.")
    site.run("msc_annotate", patients=4, keyword_min_patients=2, save_parameters=True)

    dump = [program(servers.home, "pg_dump"), "--schema=msc", "--schema=msc_data", "--format=custom"]
    subprocess.run([*dump, "--file", folder / "results.dump", site.results_url], check=True)
    store = S3Store(connections)
    for key in store.keys("models"):
        FolderStore(folder).put(key, store.get(key))
    views = [
        name for (name,) in site.query("SELECT table_name FROM information_schema.tables WHERE table_schema = 'msc'")
    ]
    expected = {
        "views": {view: rows for view in views if (rows := rows_of(site, view))},
        "note": NOTE,
        "annotations": {version: annotation_by(version, NOTE, connections) for version in versions},
    }
    assert expected["views"]["note_segments"]
    (folder / "expected.json.gz").write_bytes(gzip.compress(json.dumps(expected).encode()))
