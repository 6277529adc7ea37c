"""Pages from templates, redirects within the viewer, and what a visitor sees when a request fails."""

from functools import partial
from urllib.parse import quote, urlencode, urljoin

from airflow.api_fastapi.app import API_BASE_URL, API_ROOT_PATH
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, PlainTextResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from starlette.exceptions import HTTPException

from msc_lib.errors import MscError
from msc_lib.render.legend import CHAPTER_OF, CSS_CLASSES, topic_title
from msc_lib.render.page import KEY
from msc_lib.sections.topics import TOPIC_NAMES
from msc_lib.viewer.sealing import seal

_FAILURE_TITLES = {403: "Not allowed", 404: "Not found", 503: "Not available"}


def _figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 or value == int(value) else f"{value:.3g}"


def _label(label: str) -> str:
    return CHAPTER_OF[label].name if label in CHAPTER_OF else topic_title(label) if label in TOPIC_NAMES else label


TEMPLATES = Environment(
    loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
TEMPLATES.globals |= {"chapters": CHAPTER_OF, "style_of": CSS_CLASSES, "key": Markup(KEY)}
TEMPLATES.filters |= {"figure": _figure, "label": _label, "seal": seal}


def address(request: Request, *path: object, **query: object) -> str:
    """A path below wherever the viewer is mounted. Parameters that are None are left out."""
    given = urlencode({name: value for name, value in query.items() if value is not None})
    location = "/".join([request.scope["root_path"], *(quote(str(part), safe="") for part in path or [""])])
    return f"{location}?{given}" if given else location


def render(request: Request, template: str, status: int = 200, /, **context: object) -> HTMLResponse:
    page = TEMPLATES.get_template(f"{template}.html")
    return HTMLResponse(page.render(url=partial(address, request), visitor=request.state.visitor, **context), status)


def redirect(request: Request, *path: object, **query: object) -> RedirectResponse:
    return RedirectResponse(address(request, *path, **query), 303)


def explain_failures(app: FastAPI) -> None:
    """No message repeats what was sent, which may be patient text."""

    @app.exception_handler(HTTPException)
    def refused(request: Request, error: HTTPException) -> Response:
        return _failure(request, error.status_code, error.detail)

    @app.exception_handler(RequestValidationError)
    def invalid(request: Request, error: RequestValidationError) -> Response:
        problems = (f"Check “{each['loc'][-1]}”. {each['msg']}." for each in error.errors()[:3])
        return _failure(request, 422, " ".join(problems))

    @app.exception_handler(MscError)
    def unavailable(request: Request, error: MscError) -> Response:
        return _failure(request, 503, str(error))


def _failure(request: Request, status: int, message: str) -> Response:
    if hasattr(request.state, "visitor"):
        return render(
            request, "failure", status, title=_FAILURE_TITLES.get(status, "That did not work"), message=message
        )
    if status in (401, 403) and request.method == "GET" and "text/html" in request.headers.get("accept", ""):
        # So that a link from a BI tool leads through the login to its note. Behind a proxy, the request's own
        # host may be an inner one.
        wanted = urljoin(API_BASE_URL, request.url.path) + (f"?{request.url.query}" if request.url.query else "")
        return RedirectResponse(f"{API_ROOT_PATH}api/v2/auth/login?{urlencode({'next': wanted})}", 303)
    return PlainTextResponse(message, status)
