"""Restoring a backup never grants what the site had revoked."""

import subprocess

import pytest

from msc_lib.results.migrations import migrate
from msc_lib.stack.programs import program
from tests.pipeline import Site

pytestmark = pytest.mark.services


@pytest.mark.parametrize("options", [[], ["--no-acl"]], ids=["with grants", "without"])
def test_revoked_keywords_stay_revoked(options, connections, source_owner_url, servers, tmp_path):
    site, dump = Site(connections, source_owner_url), tmp_path / "msc.dump"
    migrate(connections)
    site.start("msc_annotate", {})
    site.query("REVOKE SELECT ON msc.keywords FROM msc_reader")
    backup = ["--schema=msc", "--schema=msc_data", "--format=custom", f"--file={dump}", site.results_url]
    subprocess.run([program(servers.home, "pg_dump"), *backup], check=True)
    site.query("DROP SCHEMA msc, msc_data CASCADE")

    restore = ["--no-owner", *options, f"--dbname={site.results_url}", dump]
    subprocess.run([program(servers.home, "pg_restore"), *restore], check=True)
    migrate(connections)

    readable = "SELECT has_table_privilege('msc_reader', %s, 'SELECT')"
    assert [site.value(readable, view) for view in ("msc.notes", "msc.keywords")] == [True, False]
