"""The reader roles on a server where we may not create them."""

from contextlib import closing

import psycopg2
import pytest

from msc_lib.results.migrations import migrate
from msc_lib.stack.access import RESULTS_OWNER, SUPERUSER

pytestmark = pytest.mark.services


def test_roles_that_an_administrator_makes_later_get_their_grants(servers, storage_names, connections):
    with closing(psycopg2.connect(servers.home.access().database_url(SUPERUSER, storage_names[1]))) as session:
        session.autocommit = True
        cursor = session.cursor()
        # Roles belong to the server, where other tests' databases may use this one.
        cursor.execute("SELECT to_regrole('msc_reader') IS NOT NULL")
        [existed] = cursor.fetchone()
        cursor.execute(f"ALTER ROLE {RESULTS_OWNER} NOCREATEROLE")
        if existed:
            cursor.execute("ALTER ROLE msc_reader RENAME TO set_aside")
        try:
            migrate(connections)
            cursor.execute("ALTER ROLE set_aside RENAME TO msc_reader" if existed else "CREATE ROLE msc_reader")
            readable = "SELECT has_table_privilege('msc_reader', 'msc.notes', 'SELECT')"
            cursor.execute(readable)
            assert cursor.fetchone() == (False,)
            migrate(connections)
            cursor.execute(readable)
            assert cursor.fetchone() == (True,)
        finally:
            cursor.execute(f"ALTER ROLE {RESULTS_OWNER} CREATEROLE")
