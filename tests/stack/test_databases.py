import psycopg2.errors
import pytest

from tests.stack.harness import execute

pytestmark = pytest.mark.services


def test_the_source_reader_reads_what_the_owner_creates_later(connections, source_owner_url):
    execute(source_owner_url, "CREATE SCHEMA later; CREATE TABLE later.notes AS SELECT 'é' AS text")
    assert execute(connections.source_url.get_secret_value(), "SELECT upper(text) FROM later.notes") == [("É",)]


def test_the_source_reader_writes_nothing(connections, source_owner_url):
    execute(source_owner_url, "CREATE TABLE notes (text text)")
    for statement in ("DELETE FROM notes", "CREATE TABLE t ()", "CREATE SCHEMA s", "CREATE TEMP TABLE t ()"):
        with pytest.raises(psycopg2.errors.InsufficientPrivilege):
            execute(connections.source_url.get_secret_value(), statement)


def test_a_failed_statement_leaves_its_text_out_of_the_log(servers, source_owner_url):
    with pytest.raises(psycopg2.DataError, match="zebrafinch"):
        execute(source_owner_url, "SELECT 'zebrafinch'::integer")
    assert "zebrafinch" not in servers.home.log("postgres").read_text()


def test_the_tuning_leaves_crash_safety_alone(source_owner_url):
    tuned = {
        name for (name,) in execute(source_owner_url, "SELECT name FROM pg_settings WHERE source = 'command line'")
    }
    assert "max_wal_size" in tuned
    assert not tuned & {"fsync", "synchronous_commit", "full_page_writes"}
