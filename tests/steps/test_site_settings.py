"""Servers as sites really have them: with limits and defaults of their own, or with something missing."""

import time

import pytest
from psycopg2.sql import SQL, Identifier
from pydantic import SecretStr
from sqlalchemy import make_url

from msc_lib.errors import MscError, UnavailableError
from msc_lib.postgres.database import results_database, source_database
from msc_lib.results.migrations import migrate
from msc_lib.steps.local import run_pipeline

pytestmark = pytest.mark.services


def changed(connections, service, change):
    url = change(make_url(getattr(connections, f"{service}_url").get_secret_value()))
    return connections.model_copy(update={f"{service}_url": SecretStr(url.render_as_string(hide_password=False))})


def with_default(connections, service, setting):
    return changed(connections, service, lambda url: url.update_query_dict({"options": f"-c {setting}"}))


@pytest.mark.parametrize("limit", ["statement_timeout", "idle_in_transaction_session_timeout", "transaction_timeout"])
def test_a_sites_time_limits_do_not_end_a_step(connections, limit):
    with source_database(with_default(connections, "source", f"{limit}=200ms")).transaction() as transaction:
        time.sleep(0.25)
        assert transaction.value("SELECT 1 FROM pg_sleep(0.25)") == 1


def test_the_server_notices_within_minutes_that_a_worker_has_vanished(connections):
    with results_database(connections).transaction() as transaction:
        idle, interval, count = (
            int(transaction.value(f"SHOW tcp_keepalives_{name}")) for name in ("idle", "interval", "count")
        )
    assert 0 < idle + interval * count < 120


def test_a_stricter_default_isolation_changes_no_result(annotated):
    expected = annotated.published()
    strict = with_default(annotated.connections, "results", "default_transaction_isolation=serializable")
    run_pipeline(strict, "msc_annotate", force=True)
    assert annotated.published() == expected


def test_a_connection_that_the_server_ends_keeps_its_cause(connections):
    ended = pytest.raises(UnavailableError, match=r"terminating connection|closed the connection")
    with ended, results_database(connections).transaction() as transaction:
        transaction.run("SELECT pg_terminate_backend(pg_backend_pid())")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda url: url._replace(password=None), "no password supplied"),
        (lambda url: url.set(database="absent"), '"absent" does not exist'),
        (lambda url: url.set(database="source"), "CONNECT privilege"),
        (lambda url: url.update_query_dict({"schema": "msc"}), 'invalid connection option "schema"'),
        (lambda url: url.update_query_dict({"sslmode": "require"}), "does not support SSL"),
    ],
)
def test_a_wrong_connection_is_not_worth_another_try(connections, change, cause):
    with pytest.raises(MscError, match=f"msc_results.*{cause}.*Check the server and the connection") as caught:
        run_pipeline(changed(connections, "results", change), "msc_annotate")
    assert not caught.value.retryable


def test_a_password_that_is_not_encoded_is_not_shown(connections):
    url = SecretStr(connections.results_url.get_secret_value().replace("@", "@hunter2@"))
    with pytest.raises(MscError, match="Percent-encode") as caught:
        results_database(connections.model_copy(update={"results_url": url}))
    assert "hunter2" not in str(caught.value)


def revoke(connections, privilege):
    database = results_database(connections)
    statement = SQL(f"REVOKE {privilege} ON DATABASE {{}} FROM PUBLIC, results_owner")
    with database.transaction() as transaction:
        transaction.run(statement.format(Identifier(database.engine.url.database)))


def test_a_missing_grant_stops_the_migration(connections):
    revoke(connections, "CREATE")
    with pytest.raises(MscError, match=r"msc_results.*permission denied.*Grant that to the role 'results_owner'"):
        migrate(connections)


def test_a_missing_grant_on_the_results_is_not_blamed_on_the_source(site):
    site.install("sections")
    revoke(site.connections, "TEMPORARY")
    with pytest.raises(MscError, match=r"msc_results.*temporary tables.*Grant that to the role 'results_owner'"):
        site.run("msc_annotate")
