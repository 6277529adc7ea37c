import io
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from socketserver import BaseRequestHandler, TCPServer
from threading import Thread

import pytest
import urllib3
from minio import MinioAdmin
from minio.credentials import StaticProvider
from minio.versioningconfig import VersioningConfig
from pydantic import SecretStr
from sqlalchemy import make_url

from msc_lib.connections import Connections
from msc_lib.errors import MscError, UnavailableError
from msc_lib.stack.access import HOST
from msc_lib.store import s3_store
from msc_lib.store.object_store import MissingObjectError
from msc_lib.store.s3_store import S3Store

pytestmark = pytest.mark.services

NEEDED = ["s3:GetObject", "s3:PutObject", "s3:DeleteObject", "s3:ListBucket", "s3:GetBucketLocation"]


@pytest.fixture
def url(connections):
    return make_url(connections.store_url.get_secret_value())


@pytest.fixture
def no_waiting(monkeypatch):
    monkeypatch.setattr(s3_store, "_RETRIES", s3_store._RETRIES.new(backoff_factor=0))


def store_at(url, **changes):
    return S3Store(Connections(store_url=SecretStr(url.set(**changes).render_as_string(hide_password=False))))


@contextmanager
def serving(server):
    with server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def test_listing_and_removing_go_past_one_page_and_stay_in_their_folder(url):
    store = store_at(url)
    keys = [f"work/1/{number:04}" for number in range(1010)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda key: store.put(key, b""), [*keys, "work/10/kept"]))
    assert store.keys("work/1") == keys
    store.remove("work/1")
    assert store.keys("work") == ["work/10/kept"]


def test_a_missing_or_impossible_key(url):
    store = store_at(url)
    assert not store.exists("other")
    assert not store.exists("../other")
    with pytest.raises(MissingObjectError):
        store.get("other")


def test_an_open_object_behaves_as_a_file(url):
    store = store_at(url)
    store.put("lines", b"one\ntwo\n")
    with store.open("lines") as stream:
        assert list(io.BufferedReader(stream)) == [b"one\n", b"two\n"]


def test_a_large_object_goes_up_in_one_request_that_may_outlast_the_time_to_connect(url, monkeypatch):
    class SlowLink(BaseRequestHandler):
        def handle(self):
            with socket.create_connection((HOST, url.port)) as server, suppress(OSError):
                Thread(target=lambda: self.request.sendall(server.recv(1 << 16)), daemon=True).start()
                while piece := self.request.recv(1 << 18):
                    server.sendall(piece)
                    time.sleep(len(piece) / 40e6)

    monkeypatch.setattr(s3_store, "_TIMEOUT", urllib3.Timeout(connect=1, read=120))
    content = bytes(range(251)) * 300_000
    with serving(TCPServer((HOST, 0), SlowLink)) as port:
        store_at(url, port=port, query={"region": "us-east-1"}).put("large", content)
    store = store_at(url)
    assert store.get("large") == content
    assert "-" not in store.client.stat_object(store.bucket, "large").etag  # which would count its parts


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"password": "wrong"}, "SignatureDoesNotMatch. Check the connection msc_store"),
        ({"database": "absent"}, "msc migrate"),
        ({"database": "bucket/folder"}, "no folder after it"),
        ({"query": {"region": "US East"}}, "not of the form"),
        ({"drivername": "https"}, "Check http or https"),
    ],
)
def test_a_wrong_setting_is_explained_and_not_worth_another_try(url, no_waiting, change, cause):
    with pytest.raises(MscError, match=cause) as caught:
        store_at(url, **change).put("key", b"")
    assert not caught.value.retryable


@pytest.mark.parametrize("withheld", [None, *NEEDED])
def test_the_rights_that_the_manual_lists_are_enough_and_each_is_needed(url, withheld):
    admin = MinioAdmin(
        endpoint=f"{HOST}:{url.port}", credentials=StaticProvider(url.username, url.password), secure=False
    )
    bucket = f"arn:aws:s3:::{url.database}"
    allowed = {"Effect": "Allow", "Action": [*{*NEEDED} - {withheld}], "Resource": [bucket, f"{bucket}/*"]}
    key = url.database
    admin.add_service_account(access_key=key, secret_key=key, policy={"Version": "2012-10-17", "Statement": [allowed]})

    def use(store):
        store.create_bucket()
        store.put("work/file", b"content")
        assert store.get("work/file") == b"content"
        store.remove("work")
        assert not store.exists("work/file")

    if withheld:
        with pytest.raises(MscError, match=f"AccessDenied. Allow.*{withheld.removeprefix('s3:')}"):
            use(store_at(url, username=key, password=key))
    else:
        use(store_at(url, username=key, password=key))


@pytest.mark.parametrize(
    ("status", "kind", "body", "cause", "requests"),
    [
        (503, "application/xml", b"<Error><Code>SlowDown</Code></Error>", "SlowDown", 4),
        (507, "application/xml", b"<Error><Code>XMinioStorageFull</Code></Error>", "has room", 1),
        (200, "text/html", b"<!doctype html>", "does not speak S3", 1),
        (404, "text/plain", b"No such page", "does not speak S3", 1),
    ],
)
def test_a_store_in_trouble_is_worth_another_try(url, no_waiting, status, kind, body, cause, requests):
    class Troubled(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.path)
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(body)

    seen = []
    with serving(HTTPServer((HOST, 0), Troubled)) as port, pytest.raises(UnavailableError, match=cause):
        store_at(url, port=port).keys("work")
    assert len(seen) == requests


def test_a_stopped_store_is_worth_another_try(url, no_waiting, servers):
    servers.minio.stop()
    with pytest.raises(UnavailableError, match=r"Cannot reach the store at 127.*Check the server"):
        store_at(url).get("key")


def test_a_removed_folder_leaves_no_old_version_and_no_unfinished_upload(url):
    store = store_at(url)
    store.put("work/a/from before versioning", b"text")
    store.client.set_bucket_versioning(store.bucket, VersioningConfig("Enabled"))
    for key in ("work/a/file", "work/a/file", "work/b/file", "work/ab/file"):
        store.put(key, b"text")
        store.client._create_multipart_upload(store.bucket, key, {})
    store.client.remove_object(store.bucket, "work/b/file")
    assert store.subfolders("work") == {"a", "ab", "b"}

    for folder in ("work/a", "work/b"):
        store.remove(folder)
        assert store.abort_uploads(folder)

    left = store.client.list_objects(store.bucket, recursive=True, include_version=True)
    assert [each.object_name for each in left] == ["work/ab/file"]
    assert [each.object_name for each in store.client._list_multipart_uploads(store.bucket).uploads] == ["work/ab/file"]
