"""The object store on MinIO, or any other S3 server: only the plain S3 API is used."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, cast
from xml.etree.ElementTree import ParseError

import certifi
import urllib3
from minio import Minio
from minio.deleteobjects import DeleteObject
from minio.error import InvalidResponseError, S3Error, ServerError
from minio.helpers import MAX_PART_SIZE, check_object_name

from msc_lib.connections import Connections, required
from msc_lib.errors import MscError, UnavailableError
from msc_lib.store.object_store import MissingObjectError
from msc_lib.store.s3_address import S3Address

_CHECK = "Check the connection msc_store."
_REMEDIES = {
    "NoSuchBucket": "Run `msc migrate`.",
    "AccessDenied": "Allow its key s3:GetObject, PutObject, DeleteObject, ListBucket and GetBucketLocation there.",
    "RequestTimeTooSkewed": "Set this machine's clock.",
}
_NOT_OFFERED = ("AccessDenied", "NotImplemented")
_SIGNS_OF_WRONG_TLS = ("CERTIFICATE_VERIFY_FAILED", "WRONG_VERSION_NUMBER", "record layer failure")
_TIMEOUT = urllib3.Timeout(connect=10, read=120)
_RETRIES = urllib3.Retry(
    total=3,
    backoff_factor=0.3,
    status_forcelist=(429, 500, 502, 503, 504),
    allowed_methods=None,  # our only POST deletes, and can be repeated
    raise_on_status=False,  # the last answer says why
)
_PIECE_BYTES = 1 << 18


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
        parsed = S3Address.parse(address)
        self.address, self.bucket = parsed.host, parsed.bucket
        self.client = Minio(
            endpoint=parsed.host,
            credentials=parsed.credentials(),
            secure=parsed.secure,
            region=parsed.options.get("region"),
            http_client=Transport(parsed.options.get("ca_bundle")),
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
                # No multipart upload: a killed one leaves its parts, with note text, where no listing shows them.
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
        """For good: a bucket with versioning would otherwise keep every file, behind a delete marker."""
        doomed = [DeleteObject(key, version) for key, version in self._versions(folder)]
        with self._explained():
            # The call is lazy: nothing is deleted until its errors are read.
            for error in self.client.remove_objects(bucket_name=self.bucket, delete_object_list=doomed):
                raise MscError(
                    f"The store did not delete {error.name!r}: {error.code}. Allow s3:DeleteObject. With versioning, "
                    "also allow s3:DeleteObjectVersion, and lift any object lock."
                )

    def subfolders(self, folder: str) -> set[str]:
        """Their names, even where all that is left in one is old versions."""
        return {key.removeprefix(f"{folder}/").partition("/")[0] for key, _ in self._versions(folder)}

    def abort_uploads(self, folder: str) -> bool:
        """Deletes the parts of unfinished multipart uploads. False if the store will not list them."""
        with self._explained():
            after = None
            while True:
                try:
                    # With no prefix, since MinIO takes one for a whole key. The client has no public call for this.
                    page = self.client._list_multipart_uploads(self.bucket, key_marker=after, encoding_type="url")
                except S3Error as error:
                    if error.code in _NOT_OFFERED:
                        return False
                    raise
                for upload in page.uploads:
                    if upload.object_name.startswith(f"{folder}/"):
                        self.client._abort_multipart_upload(self.bucket, upload.object_name, str(upload.upload_id))
                if not page.is_truncated:
                    return True
                after = page.next_key_marker

    def _versions(self, folder: str) -> list[tuple[str, str | None]]:
        """Each key and version id below the folder. The id is None in a bucket that has never had versioning."""
        with self._explained():
            try:
                listing = self.client.list_objects(
                    bucket_name=self.bucket, prefix=f"{folder}/", recursive=True, include_version=True
                )
                found = [(str(entry.object_name), entry.version_id) for entry in listing]
            except S3Error as error:
                if error.code not in _NOT_OFFERED:
                    raise
                keys = self.keys(folder)
                if keys and self.client.stat_object(bucket_name=self.bucket, object_name=keys[0]).version_id:
                    raise MscError(
                        f"The bucket {self.bucket!r} has versioning, and would keep the notes in deleted work files. "
                        "Allow the key of msc_store s3:ListBucketVersions and s3:DeleteObjectVersion there."
                    ) from None
                return [(key, None) for key in keys]
        # To name a version, even the "null" one that an unversioned file has, takes a right that such a site lacks.
        has_versions = any(version not in (None, "null") for _, version in found)
        return [(key, version if has_versions else None) for key, version in found]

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


class Transport(urllib3.PoolManager):
    """The client's own pool would wait five minutes to connect, and try that five times."""

    def __init__(self, ca_bundle: str | None) -> None:
        authorities = ca_bundle or os.environ.get("SSL_CERT_FILE") or certifi.where()
        super().__init__(timeout=_TIMEOUT, retries=_RETRIES, ca_certs=authorities)

    def urlopen(self, method: str, url: str, redirect: bool = True, **options: Any) -> urllib3.BaseHTTPResponse:  # type: ignore[override]
        """Sends a body in pieces. urllib3 applies the connect timeout to each send, too short for a large one."""
        if isinstance(body := options.get("body"), bytes) and body:
            whole = memoryview(body)
            options["body"] = [whole[start : start + _PIECE_BYTES] for start in range(0, len(body), _PIECE_BYTES)]
        return super().urlopen(method, url, redirect, **options)
