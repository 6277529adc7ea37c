"""What holds for every request: a size limit, no writes from other sites, and strict response headers."""

from urllib.parse import urlsplit

from airflow.configuration import conf
from fastapi import HTTPException, Request, Response
from starlette.middleware.base import RequestResponseEndpoint

from msc_lib.viewer.responses import MOST_REQUEST_BYTES, failure

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; frame-ancestors 'self'; base-uri 'none'",
    # Not no-referrer, under which a browser hides the origin of our own forms.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    # Patient data must not stay in a browser's cache on a shared workstation.
    "Cache-Control": "no-store",
}


async def guard(request: Request, call_next: RequestResponseEndpoint) -> Response:
    response = _refuse_body(request) or await call_next(request)
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response


def _refuse_body(request: Request) -> Response | None:
    """FastAPI reads a form before it checks the login, so these come first."""
    if "transfer-encoding" in request.headers:
        return failure(request, 411, "The request must state its length.")
    if int(request.headers.get("content-length", 0)) > MOST_REQUEST_BYTES:
        message = f"The viewer takes at most {MOST_REQUEST_BYTES:,} bytes. For a longer note, use `msc annotate`."
        return failure(request, 413, message)
    if request.headers.get("content-type", "").lower().startswith("multipart/"):
        return failure(request, 415, "The viewer takes no uploads, which would be spooled to disk.")
    return None


def require_same_origin(request: Request) -> None:
    """A browser sends the login cookie by itself, so a write must show that it comes from one of our pages."""
    if request.method in ("GET", "HEAD"):
        return
    headers = request.headers
    if "sec-fetch-site" in headers:
        allowed = headers["sec-fetch-site"] == "same-origin"
    elif "origin" in headers:  # over plain HTTP, browsers send no fetch metadata
        # A proxy may replace Host with the server's own address. base_url has the one that browsers see.
        public_host = urlsplit(conf.get("api", "base_url", fallback="")).netloc
        allowed = urlsplit(headers["origin"]).netloc in {headers.get("host"), public_host} - {""}
    else:
        allowed = headers.get("authorization", "").lower().startswith("bearer ")
    if not allowed:
        raise HTTPException(403, "The form was not sent from one of the viewer's pages. Open the page and try again.")
