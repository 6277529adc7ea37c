import re

import pytest

from msc_lib.errors import MscError
from msc_lib.results.migrations import migrate
from msc_lib.stack import databases
from tests.docs.pages import ROOT
from tests.pipeline import Site

pytestmark = pytest.mark.services


@pytest.fixture
def site(connections, source_owner_url):
    return Site(connections, source_owner_url)


def test_every_public_table_and_column_has_a_comment_and_is_in_the_dictionary(site):
    migrate(site.connections)
    comments = site.query(
        """SELECT relname, attname, obj_description(attrelid), col_description(attrelid, attnum), atttypid::regtype
           FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
           WHERE relnamespace = 'msc'::regnamespace AND relkind IN ('r', 'v') AND attnum > 0"""
    )
    assert len(comments) > 100
    assert [row[:2] for row in comments if not all(row) or row[4].endswith("[]")] == []  # BI tools show no arrays

    page = (ROOT / "docs" / "data-dictionary.md").read_text("utf-8")
    entries = dict(re.findall(r"^### `(\w+)`\n(.*?)(?=^#|\Z)", page, re.S | re.M))
    assert set(entries) == {row[0] for row in comments}
    listed_once = {"note_id", "patient_id", "encounter_id", "subject_id", "hadm_id"}
    assert [row[:2] for row in comments if row[1] not in listed_once and f"`{row[1]}`" not in entries[row[0]]] == []


def test_migrating_again_keeps_what_users_made(site):
    migrate(site.connections)
    site.query(
        """CREATE VIEW public.mine AS SELECT * FROM msc.notes; GRANT SELECT ON msc.keywords TO source_reader;
           INSERT INTO msc.topics (topic, title) VALUES ('ours', 'Ours')"""
    )
    migrate(site.connections)
    assert site.query("SELECT * FROM public.mine") == []
    assert site.value("SELECT has_table_privilege('source_reader', 'msc.keywords', 'SELECT')")
    assert site.query("SELECT built_in, count(*) FROM msc.topics GROUP BY 1 ORDER BY 1") == [(False, 1), (True, 28)]


def test_a_schema_of_another_release_is_refused(site):
    with pytest.raises(MscError, match=r"does not exist. Run `msc migrate`"):
        site.run("msc_annotate")
    migrate(site.connections)
    site.query("UPDATE msc_data.alembic_version SET version_num = '0000'")
    with pytest.raises(MscError, match="is at revision 0000"):
        site.run("msc_annotate")
    site.query("UPDATE msc_data.alembic_version SET version_num = '9999'")
    with pytest.raises(MscError, match="Upgrade msc"):
        migrate(site.connections)


def test_a_database_that_counts_bytes_and_not_characters_is_refused(servers):
    access = servers.home.access()
    with databases.administer(access) as cursor:
        cursor.execute("CREATE DATABASE bytes TEMPLATE template0 ENCODING SQL_ASCII LOCALE 'C' LOCALE_PROVIDER libc")
    with pytest.raises(MscError, match="SQL_ASCII"):
        migrate(access.connections("bytes", "bytes"))
