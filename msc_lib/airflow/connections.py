"""Reads the connections msc_source, msc_results, msc_store and msc_kubernetes from Airflow."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from sqlalchemy import URL

from msc_lib.airflow.pods import KUBERNETES_CONNECTION
from msc_lib.connections import Connections
from msc_lib.errors import MscError

# Extras that Airflow's own PostgreSQL hook reads, and libpq would refuse.
_HOOK_EXTRAS = {"iam", "redshift", "redshift-serverless", "cursor", "cluster-identifier", "workgroup-name"}
_HOOK_EXTRAS |= {"aws_conn_id", "azure_conn_id", "sqlalchemy_scheme", "sqlalchemy_query", "dialect"}


def resolve_connections() -> Connections:
    """In a task, or in the API server."""
    from airflow.sdk import Connection

    return _connections(Connection.get)


def resolve_connections_outside_airflow() -> Connections:
    """In a command, where the task SDK would look in the environment only, and not in Airflow's database."""
    from airflow.models import Connection

    return _connections(Connection.get_connection_from_secrets)


def require_kubernetes_connection() -> None:
    from airflow.sdk import Connection
    from airflow.sdk.exceptions import AirflowNotFoundException

    try:
        Connection.get(KUBERNETES_CONNECTION)
    except AirflowNotFoundException:
        raise MscError(
            f"MSC_PODS is on, but the connection {KUBERNETES_CONNECTION} is not set. Add it in Airflow "
            "(Admin > Connections), with the type Kubernetes and either in_cluster or a kubeconfig."
        ) from None


def _connections(get: Callable[[str], Any]) -> Connections:
    """A missing connection falls back to its variable, such as MSC_SOURCE_URL. Without that, its first use fails."""
    from airflow.sdk.exceptions import AirflowNotFoundException

    urls: dict[str, Any] = {}
    for service, build in {"source": _database_url, "results": _database_url, "store": _store_url}.items():
        with suppress(AirflowNotFoundException):
            urls[f"{service}_url"] = build(get(f"msc_{service}"))
    return Connections(**urls)


def _database_url(connection: Any) -> str:
    if connection.extra_dejson.get("iam"):
        raise MscError(
            f"The connection {connection.conn_id} has the extra iam, and msc cannot fetch a token. "
            "Give it a password or a client certificate."
        )
    options = {name: str(value) for name, value in connection.extra_dejson.items() if name not in _HOOK_EXTRAS}
    url = URL.create(
        "postgresql",
        connection.login,
        connection.password,
        connection.host,
        connection.port,
        connection.schema,
        options,
    )
    return url.render_as_string(hide_password=False)


def _store_url(connection: Any) -> str:
    extra = connection.extra_dejson
    host = connection.host or ""
    scheme = connection.schema or (connection.conn_type if connection.conn_type == "http" else "https")
    endpoint = urlsplit(host if "://" in host else f"{scheme}://{host}")
    if not (endpoint.hostname and connection.login and connection.password and extra.get("bucket")):
        raise MscError(
            "The connection msc_store needs a host (such as https://s3.example.org), the access key as its login, "
            'the secret key as its password, and the extra {"bucket": "..."}.'
        )
    port = f":{connection.port}" if connection.port and not endpoint.port else ""
    keys = f"{quote(connection.login, safe='')}:{quote(connection.password, safe='')}"
    region = urlencode({"region": extra["region"]} if extra.get("region") else {})
    return f"{endpoint.scheme}://{keys}@{endpoint.netloc}{port}/{extra['bucket']}?{region}"
