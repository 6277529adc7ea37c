"""Connections as people enter them, read through Airflow's own task SDK."""

import json

import pytest
from sqlalchemy import make_url

from msc_lib.airflow.connections import require_kubernetes_connection, resolve_connections
from msc_lib.errors import MscError
from msc_lib.postgres.database import results_database
from tests.docs.pages import commands

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def enter(monkeypatch, tmp_path):
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path))
    return lambda name, **fields: monkeypatch.setenv(f"AIRFLOW_CONN_MSC_{name}", json.dumps(fields))


def test_the_manuals_two_files_name_the_same_services(monkeypatch):
    for line in commands("docs/kubernetes.md", "A new Airflow, from the Helm chart")[1].splitlines():
        monkeypatch.setenv(*line.split("=", 1))
    urls = [(name, url) for name, url in resolve_connections() if url]
    resolved = [f"MSC_{name.upper()}={url.get_secret_value().rstrip('?')}" for name, url in urls]
    assert resolved == commands("docs/kubernetes.md", "The pods' namespace")[1].splitlines()


def test_any_password_and_libpqs_extras_arrive_and_the_hooks_own_do_not(enter):
    extra = {"sslmode": "verify-full", "connect_timeout": 3, "cursor": "dictcursor", "iam": False}
    enter("RESULTS", conn_type="postgres", host="db", login="me@site", password="p@ss/w:rd% +?#", extra=extra)
    engine = results_database(resolve_connections()).engine
    arguments = engine.dialect.create_connect_args(engine.url)[1]
    assert (arguments["user"], arguments["password"]) == ("me@site", "p@ss/w:rd% +?#")
    assert (arguments["sslmode"], arguments["connect_timeout"]) == ("verify-full", "3")
    assert not {"cursor", "iam"} & arguments.keys()


@pytest.mark.services
@pytest.mark.parametrize("query", [{"sslmode": "verify-full"}, '{"sslmode": "verify-full"}'])
def test_a_server_without_tls_is_refused_if_sqlalchemy_query_asks_for_tls(enter, connections, query):
    url = make_url(connections.results_url.get_secret_value())
    login = {"host": url.host, "port": url.port, "login": url.username, "password": url.password}
    enter("RESULTS", conn_type="postgres", schema=url.database, extra={"sqlalchemy_query": query}, **login)
    with pytest.raises(MscError, match="does not support SSL"), results_database(resolve_connections()).transaction():
        pass


def test_the_variable_that_the_error_suggests_stands_in_for_a_missing_connection(monkeypatch):
    with pytest.raises(MscError, match=r"msc_results is not set.*MSC_RESULTS_URL"):
        results_database(resolve_connections())
    monkeypatch.setenv("MSC_RESULTS_URL", "postgresql://db/results")
    assert results_database(resolve_connections()).engine.url.database == "results"


@pytest.mark.parametrize(
    ("name", "fields", "cause"),
    [
        ("SOURCE", {"conn_type": "postgres", "extra": {"iam": True}}, "msc_source has the extra iam.*a password"),
        ("SOURCE", {"conn_type": "postgres", "extra": {"sqlalchemy_query": "sslmode=require"}}, "a JSON object"),
        (
            "SOURCE",
            {"conn_type": "postgres", "extra": {"sslmode": "require", "sqlalchemy_query": {"sslmode": "disable"}}},
            "two values for sslmode",
        ),
        ("STORE", {"conn_type": "aws", "extra": {"region_name": "eu-west-1"}}, 'msc_store needs.*"bucket"'),
        ("STORE", {"conn_type": "aws", "login": "a", "extra": {"bucket": "msc"}}, "only one of"),
        (
            "STORE",
            {"conn_type": "aws", "extra": {"bucket": "msc", "role_arn": "r", "assume_role_kwargs": {"Policy": "{}"}}},
            "cannot apply Policy",
        ),
        (
            "STORE",
            {"conn_type": "aws", "extra": {"bucket": "msc", "assume_role_method": "assume_role_with_saml"}},
            "cannot apply assume_role_with_saml",
        ),
        ("STORE", {"conn_type": "http", "host": "s3", "login": "a", "password": "b"}, 'msc_store needs.*"bucket"'),
    ],
)
def test_a_connection_that_cannot_work_is_refused(enter, name, fields, cause):
    enter(name, **fields)
    with pytest.raises(MscError, match=cause):
        resolve_connections()


@pytest.mark.parametrize(
    ("region", "host"),
    [
        (None, "s3.amazonaws.com"),
        ("eu-west-1", "s3.eu-west-1.amazonaws.com"),
        ("cn-north-1", "s3.cn-north-1.amazonaws.com.cn"),
    ],
)
def test_an_aws_connection_with_no_endpoint_names_its_regions(enter, region, host):
    """Only the address is read: nothing connects."""
    enter("STORE", conn_type="aws", extra={"region_name": region, "service_config": {"s3": {"bucket_name": "msc"}}})
    assert resolve_connections().store_url.get_secret_value().partition("?")[0] == f"https://{host}/msc"


def test_pods_need_their_connection(enter):
    with pytest.raises(MscError, match=r"msc_kubernetes is not set. Add it"):
        require_kubernetes_connection()
    enter("KUBERNETES", conn_type="kubernetes")
    require_kubernetes_connection()
