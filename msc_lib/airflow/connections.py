"""Reads the connections msc_source, msc_results, msc_store and msc_kubernetes from Airflow."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from sqlalchemy import URL

from msc_lib.airflow.pods import KUBERNETES_CONNECTION
from msc_lib.connections import Connections
from msc_lib.errors import MscError
from msc_lib.store.s3_address import ROLE_OPTIONS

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
    url = URL.create(
        "postgresql",
        connection.login,
        connection.password,
        connection.host,
        connection.port,
        connection.schema,
        _libpq_options(connection),
    )
    return url.render_as_string(hide_password=False)


def _libpq_options(connection: Any) -> dict[str, Any]:
    """Airflow takes options such as sslmode from the extra itself, and from `sqlalchemy_query` inside it."""
    extra = connection.extra_dejson
    query: Any = extra.get("sqlalchemy_query") or {}
    with suppress(TypeError, ValueError):
        query = json.loads(query)  # a connection that is given as a URI holds it as text
    if not isinstance(query, dict):
        raise MscError(
            f"The extra sqlalchemy_query of the connection {connection.conn_id} must be a JSON object, such as "
            '{"sslmode": "verify-full"}.'
        )
    options: dict[str, Any] = {name: str(value) for name, value in extra.items() if name not in _HOOK_EXTRAS}
    for name, value in query.items():
        text = list(map(str, value)) if isinstance(value, list) else str(value)
        if options.setdefault(name, text) != text:
            raise MscError(
                f"The connection {connection.conn_id} has two values for {name}: one in its extra, and one in "
                "sqlalchemy_query. Remove one."
            )
    return options


def _store_url(connection: Any) -> str:
    """From a connection of type aws, read as Airflow's Amazon provider reads it, or any other with a host and keys."""
    extra, is_aws = connection.extra_dejson, connection.conn_type == "aws"
    bucket = extra.get("bucket") or _service(extra, "s3").get("bucket_name")
    access_key = connection.login or extra.get("aws_access_key_id")
    secret_key = connection.password or extra.get("aws_secret_access_key")
    if not bucket or not (is_aws or (connection.host and access_key and secret_key)):
        raise MscError(
            'The connection msc_store needs the extra {"bucket": "..."}. Unless its type is aws, it also needs a host '
            "(such as https://s3.example.org), the access key as its login, and the secret key as its password."
        )
    if bool(access_key) != bool(secret_key):
        raise MscError("The connection msc_store has only one of its two keys. Give both, or neither to use a role.")
    options = _store_options(extra)
    endpoint = urlsplit(_store_endpoint(connection, options.get("region")))
    port = f":{connection.port}" if connection.port and not endpoint.port else ""
    keys = f"{quote(access_key, safe='')}:{quote(secret_key, safe='')}@" if access_key else ""
    return f"{endpoint.scheme}://{keys}{endpoint.netloc}{port}/{bucket}?{urlencode(options)}"


def _store_endpoint(connection: Any, region: str | None) -> str:
    extra = connection.extra_dejson
    host: str | None = (
        _service(extra, "s3").get("endpoint_url")
        or extra.get("endpoint_url")
        or connection.host
        or os.environ.get("AWS_ENDPOINT_URL_S3")
        or os.environ.get("AWS_ENDPOINT_URL")
    )
    if not host:
        china = ".cn" if str(region).startswith("cn-") else ""
        return f"https://s3.{region}.amazonaws.com{china}" if region else "https://s3.amazonaws.com"
    scheme = connection.schema or ("http" if connection.conn_type == "http" else "https")
    return host if "://" in host else f"{scheme}://{host}"


def _store_options(extra: dict[str, Any]) -> dict[str, Any]:
    role = extra.get("assume_role_kwargs") or {}
    # To ignore one of these, such as a Policy, would give us other rights than the site meant to.
    method = {extra.get("assume_role_method") or "assume_role"} - {"assume_role"}
    if unsupported := (role.keys() - ROLE_OPTIONS.keys()) | method | (extra.keys() & {"session_kwargs"}):
        raise MscError(
            f"msc cannot apply {', '.join(sorted(unsupported))} of the connection msc_store. "
            "Remove it, or set up the role in an AWS profile and give its profile_name."
        )
    options = {
        "region": extra.get("region_name") or extra.get("region"),
        "session_token": extra.get("aws_session_token"),
        "profile": extra.get("profile_name"),
        "ca_bundle": isinstance(extra.get("verify"), str) and extra["verify"],
        "role_arn": extra.get("role_arn"),
        "sts_endpoint": _service(extra, "sts").get("endpoint_url"),
        **{ROLE_OPTIONS[name]: value for name, value in role.items()},
    }
    return {name: value for name, value in options.items() if value}


def _service(extra: dict[str, Any], name: str) -> dict[str, Any]:
    return dict(extra.get("service_config", {}).get(name, {}))
