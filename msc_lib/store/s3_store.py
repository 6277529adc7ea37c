"""The object store on MinIO, or any other S3 server: only the plain S3 API is used."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, cast
from urllib.parse import parse_qs, unquote, urlsplit
from xml.etree.ElementTree import ParseError

import urllib3
from minio import Minio
from minio.deleteobjects import DeleteObject
from minio.error import InvalidResponseError, S3Error, ServerError
from minio.helpers import MAX_PART_SIZE, check_bucket_name, check_object_name

from msc_lib.connections import Connections, required
from msc_lib.errors import MscError, UnavailableError
from msc_lib.store.object_store import MissingObjectError
from msc_lib.store.s3_transport import Transport

_CHECK = "Check the connection msc_store."
_REMEDIES = {
    "NoSuchBucket": "Run `msc migrate`.",
    "AccessDenied": "Allow its key s3:GetObject, PutObject, DeleteObject, ListBucket and GetBucketLocation there.",
    "RequestTimeTooSkewed": "Set this machine's clock.",
}
_SIGNS_OF_WRONG_TLS = ("CERTIFICATE_VERIFY_FAILED", "WRONG_VERSION_NUMBER", "record layer failure")


class S3Store:
    def __init__(self, connections: Connections) -> None:
        try:
            self._connect(required(connections.store_url, "store").get_secret_value())
        except ValueError:  # its message could quote a key
            raise MscError(
                "The address of msc_store is not of the form http(s)://access:secret@host:port/bucket?region=name. "
                "Percent-encode special characters in the keys, and name a bucket with no folder after it."
            ) from None

    def _connect(self, address: str) -> None:
        url = urlsplit(address)
        self.address = url.netloc.rpartition("@")[2]
        self.bucket = url.path.strip("/")
        check_bucket_name(self.bucket)
        if url.scheme not in ("http", "https") or not (url.username and url.password and url.hostname):
            raise ValueError
        self.client = Minio(
            endpoint=self.address,
            access_key=unquote(url.username),
            secret_key=unquote(url.password),
            secure=url.scheme == "https",
            region=parse_qs(url.query).get("region", [None])[0],
            http_client=Transport(),
        )

    def create_bucket(self) -> None:
        with self._explained():
            if not self.client.bucket_exists(bucket_name=self.bucket):
                self.client.make_bucket(bucket_name=self.bucket)

    def put(self, key: str, content: bytes) -> None:
        with self._explained(key):
            self.client.put_object(
                bucket_name=self.bucket,
                object_name=key,
                data=io.BytesIO(content),
                length=len(content),
                # In one request. The parts of a killed upload would keep note text where no listing shows it.
                part_size=MAX_PART_SIZE,
            )

    def get(self, key: str) -> bytes:
        with self.open(key) as stream:
            return stream.read()

    @contextmanager
    def open(self, key: str) -> Iterator[BinaryIO]:
        with self._explained(key):
            response = self.client.get_object(bucket_name=self.bucket, object_name=key)
            response.auto_close = False  # type: ignore[attr-defined]  # a file stays open at its end
            try:
                yield cast(BinaryIO, response)
            finally:
                response.close()
                response.release_conn()

    def exists(self, key: str) -> bool:
        try:
            check_object_name(key)
        except ValueError:  # such as ./vectors.bin
            return False
        try:
            with self._explained(key):
                self.client.stat_object(bucket_name=self.bucket, object_name=key)
        except MissingObjectError:
            return False
        return True

    def keys(self, folder: str) -> list[str]:
        with self._explained():
            listing = self.client.list_objects(bucket_name=self.bucket, prefix=f"{folder}/", recursive=True)
            return sorted(str(entry.object_name) for entry in listing)

    def remove(self, folder: str) -> None:
        doomed = [DeleteObject(key) for key in self.keys(folder)]
        with self._explained():
            # The call is lazy: nothing is deleted until its errors are read.
            for error in self.client.remove_objects(bucket_name=self.bucket, delete_object_list=doomed):
                raise MscError(f"The store did not delete {error.name!r}: {error.code}. Allow s3:DeleteObject.")

    @contextmanager
    def _explained(self, key: str = "") -> Iterator[None]:
        try:
            yield
        except S3Error as error:
            if error.code == "NoSuchKey":
                raise MissingObjectError(key) from None
            message = f"The store refused a request to the bucket {self.bucket!r}: {error.code}."
            if error.response.status in (408, 429, *range(500, 600)) or error.code == "RequestTimeout":
                raise UnavailableError(f"{message} Check that the server has room and is not overloaded.") from None
            raise MscError(f"{message} {_REMEDIES.get(str(error.code), _CHECK)}") from None
        except (InvalidResponseError, ParseError, ServerError):
            # A proxy answers so while the store behind it restarts.
            raise UnavailableError(f"What answers at {self.address} does not speak S3. {_CHECK}") from None
        except urllib3.exceptions.HTTPError as error:
            cause = getattr(error, "reason", None) or error
            if any(sign in str(cause) for sign in _SIGNS_OF_WRONG_TLS):
                raise MscError(
                    f"Cannot set up TLS with the store at {self.address}: {cause}. Check http or https in the "
                    "connection msc_store. For a private certificate authority, set SSL_CERT_FILE to its bundle."
                ) from None
            raise UnavailableError(
                f"Cannot reach the store at {self.address} ({type(cause).__name__}). "
                "Check the server and the connection msc_store."
            ) from None
