"""Airflow's `aws` connection and a pod's MSC_STORE_URL, against MinIO and its STS."""

import json
import os
import socket
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from urllib.parse import parse_qsl, urlencode

import pytest
from minio import MinioAdmin
from minio.credentials import AssumeRoleProvider, StaticProvider
from sqlalchemy import make_url

from msc_lib.airflow.connections import resolve_connections
from msc_lib.connections import Connections
from msc_lib.errors import MscError, UnavailableError
from msc_lib.stack.access import HOST
from msc_lib.store.s3_store import S3Store

pytestmark = pytest.mark.services

ROLE = "arn:aws:iam::123456789012:role/msc"


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """Fails before any look-up or connection, should a default ever point at AWS."""
    resolve = socket.getaddrinfo

    def checked(host, *arguments, **options):
        if host != HOST:
            pytest.fail(f"The test would have reached {host}")
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", checked)
    monkeypatch.setenv("no_proxy", HOST)
    assert os.environ["AWS_EC2_METADATA_DISABLED"] == "true"


@pytest.fixture
def url(connections):
    return make_url(connections.store_url.get_secret_value())


@pytest.fixture
def endpoint(url):
    return f"http://{HOST}:{url.port}"


@pytest.fixture
def temporary(url, endpoint):
    return AssumeRoleProvider(sts_endpoint=endpoint, access_key=url.username, secret_key=url.password).retrieve()


@pytest.fixture
def aws(monkeypatch, tmp_path, url, endpoint):
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path))

    def store(login=None, password=None, **extra):
        extra = {"bucket": url.database, "endpoint_url": endpoint, "region_name": "us-east-1"} | extra
        fields = {"conn_type": "aws", "login": login, "password": password, "extra": extra}
        monkeypatch.setenv("AIRFLOW_CONN_MSC_STORE", json.dumps(fields))
        return S3Store(resolve_connections())

    return store


@pytest.fixture
def sts(temporary):
    """Stands in for AWS's STS where MinIO's cannot: it records requests, and hands out MinIO's temporary keys."""

    class Sts(BaseHTTPRequestHandler):
        def do_POST(self):
            form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
            server.requests.append(form | {"token": self.headers["X-Amz-Security-Token"]})
            action, end = form["Action"], datetime.now(UTC) + server.lifetime
            self.send_response(200)
            self.end_headers()
            self.wfile.write(
                f"<{action}Response><{action}Result><Credentials><AccessKeyId>{temporary.access_key}</AccessKeyId>"
                f"<SecretAccessKey>{temporary.secret_key}</SecretAccessKey><Expiration>{end.isoformat()}</Expiration>"
                f"<SessionToken>{temporary.session_token}</SessionToken>"
                f"</Credentials></{action}Result></{action}Response>".encode()
            )

    with HTTPServer((HOST, 0), Sts) as server:
        server.requests, server.lifetime, server.url = [], timedelta(hours=1), f"http://{HOST}:{server.server_port}"
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def use(store):
    store.put("work/file", b"content")
    assert store.get("work/file") == b"content"
    store.remove("work")


def test_static_keys_in_either_place(aws, url):
    use(aws(url.username, url.password))
    use(aws(aws_access_key_id=url.username, aws_secret_access_key=url.password))


def test_a_session_token(aws, temporary):
    use(aws(temporary.access_key, temporary.secret_key, aws_session_token=temporary.session_token))
    with pytest.raises(MscError, match="refused"):
        use(aws(temporary.access_key, temporary.secret_key))


def test_a_role_from_minios_sts(aws, url, endpoint):
    admin = MinioAdmin(
        endpoint=f"{HOST}:{url.port}", credentials=StaticProvider(url.username, url.password), secure=False
    )
    user = url.database
    admin.user_add(user, "a password")
    admin.attach_policy(["readwrite"], user=user)
    role = {"role_arn": ROLE, "service_config": {"sts": {"endpoint_url": endpoint}}}
    store = aws(user, "a password", **role)
    use(store)
    assert user not in store.client.presigned_get_object(store.bucket, "key").partition("?")[2]  # it has other keys
    with pytest.raises(MscError, match=r"no credentials.*AccessDenied") as caught:
        use(aws(user, "wrong", **role))
    assert not caught.value.retryable


def test_a_role_is_assumed_once_and_again_before_it_ends(aws, sts):
    role = {"role_arn": ROLE, "service_config": {"sts": {"endpoint_url": sts.url}}, "aws_session_token": "first"}
    for _ in range(2):
        use(aws("key", "secret", assume_role_kwargs={"ExternalId": "site", "DurationSeconds": 7200}, **role))
    [sent] = sts.requests
    assert (sent["RoleArn"], sent["ExternalId"], sent["DurationSeconds"], sent["token"]) == (
        ROLE,
        "site",
        "7200",
        "first",
    )
    sts.lifetime = timedelta(minutes=1)
    use(aws("key", "secret", **role))
    assert len(sts.requests) > 2


def test_a_pod_with_no_keys_uses_its_service_accounts_role(monkeypatch, tmp_path, url, endpoint, sts):
    (tmp_path / "token").write_text("projected")
    monkeypatch.setenv("AWS_WEB_IDENTITY_TOKEN_FILE", str(tmp_path / "token"))  # as EKS sets them
    monkeypatch.setenv("AWS_ROLE_ARN", ROLE)
    monkeypatch.setenv("AWS_ENDPOINT_URL_STS", sts.url)
    monkeypatch.setenv("MSC_STORE_URL", f"{endpoint}/{url.database}?region=us-east-1")
    use(S3Store(Connections()))
    assert [(sent["RoleArn"], sent["WebIdentityToken"]) for sent in sts.requests] == [(ROLE, "projected")]


def test_a_pods_address_can_name_a_role(monkeypatch, url, endpoint):
    query = urlencode({"region": "us-east-1", "role_arn": ROLE, "sts_endpoint": endpoint})
    monkeypatch.setenv("MSC_STORE_URL", f"{url.render_as_string(hide_password=False)}?{query}")
    store = S3Store(Connections())
    use(store)
    assert "X-Amz-Security-Token" in store.client.presigned_get_object(store.bucket, "key")


def test_no_credentials_anywhere(aws):
    with pytest.raises(MscError, match="msc_store has no keys"):
        use(aws())


def test_an_sts_that_is_down_is_worth_another_try(aws, monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    with socket.create_server((HOST, 0)) as closed:
        address = f"http://{HOST}:{closed.getsockname()[1]}"
    with pytest.raises(UnavailableError, match="credentials"):
        use(aws("key", "secret", role_arn=ROLE, service_config={"sts": {"endpoint_url": address}}))


def test_a_misspelt_option_is_not_ignored(monkeypatch, url):
    monkeypatch.setenv("MSC_STORE_URL", f"{url.render_as_string(hide_password=False)}?rolearn=x")
    with pytest.raises(MscError, match=r"unknown option.*role_arn"):
        S3Store(Connections())
