"""The HTTP connections of the S3 client. Its own would wait five minutes to connect, five times over."""

import os
from typing import Any

import certifi
import urllib3

_TIMEOUT = urllib3.Timeout(connect=10, read=120)
_RETRIES = urllib3.Retry(
    total=3,
    backoff_factor=0.3,
    status_forcelist=(429, 500, 502, 503, 504),
    allowed_methods=None,  # our only POST deletes, and can be repeated
    raise_on_status=False,  # the last answer says why
)
_PIECE_BYTES = 1 << 18


class Transport(urllib3.PoolManager):
    def __init__(self) -> None:
        authorities = os.environ.get("SSL_CERT_FILE") or certifi.where()
        super().__init__(timeout=_TIMEOUT, retries=_RETRIES, ca_certs=authorities)

    def urlopen(self, method: str, url: str, redirect: bool = True, **options: Any) -> urllib3.BaseHTTPResponse:  # type: ignore[override]
        """Sends a body in pieces, since urllib3 allows each only the time that it allows for connecting."""
        if isinstance(body := options.get("body"), bytes) and body:
            whole = memoryview(body)
            options["body"] = [whole[start : start + _PIECE_BYTES] for start in range(0, len(body), _PIECE_BYTES)]
        return super().urlopen(method, url, redirect, **options)
