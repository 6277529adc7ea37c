"""Pages from templates, redirects within the viewer, and what a visitor sees when a request fails."""

from base64 import b64encode
from functools import partial
from hashlib import sha256
from urllib.parse import urlencode, urljoin

from airflow.api_fastapi.app import API_BASE_URL, API_ROOT_PATH
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, PlainTextResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from starlette.exceptions import HTTPException

from msc_lib.errors import MscError
from msc_lib.render.legend import CHAPTER_OF, CSS_CLASSES, LOOKS, topic_title
from msc_lib.render.page import KEY
from msc_lib.sections.topics import TOPIC_NAMES
from msc_lib.viewer.addresses import to_path
from msc_lib.viewer.assets import assets
from msc_lib.viewer.names import names
from msc_lib.viewer.sealing import seal

MOST_REQUEST_BYTES = 1_000_000
_FAILURE_TITLES = {403: "Not allowed", 404: "Not found", 503: "Not available"}


def _figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 or value == int(value) else f"{value:.3g}"


def _label(label: str) -> str:
    return CHAPTER_OF[label].name if label in CHAPTER_OF else topic_title(label) if label in TOPIC_NAMES else label


TEMPLATES = Environment(
    loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
TEMPLATES.globals |= {"chapters": CHAPTER_OF, "style_of": CSS_CLASSES, "key": Markup(KEY), "looks": LOOKS}
TEMPLATES.globals |= {"airflow_root": API_ROOT_PATH, "most_bytes": MOST_REQUEST_BYTES}
TEMPLATES.filters |= {"figure": _figure, "label": _label, "seal": seal}
TEMPLATES.filters |= {
    "code_title": lambda code: names().title(code),
    "spelled": lambda term: names().with_apostrophes(term),
}


def address(request: Request, *path: object, **query: object) -> str:
    """A path below wherever the viewer is mounted. Parameters that are None are left out, and a list is repeated."""
    given = urlencode({name: value for name, value in query.items() if value is not None}, doseq=True)
    location = "/".join([request.scope["root_path"], *(to_path(str(part)) for part in path or [""])])
    return f"{location}?{given}" if given else location


def render(request: Request, template: str, status: int = 200, /, **context: object) -> HTMLResponse:
    page = TEMPLATES.get_template(f"{template}.html")
    context |= {"visitor": request.state.visitor, "sign_in": _login(address(request, "signed-in"))}
    return HTMLResponse(page.render(url=partial(address, request), **context), status)


def redirect(request: Request, *path: object, **query: object) -> RedirectResponse:
    # A script would follow a 303 itself, and the page would be fetched twice.
    return RedirectResponse(address(request, *path, **query), 204 if _is_in_place(request) else 303)


def explain_failures(app: FastAPI) -> None:
    """No message repeats what was sent, which may be patient text."""

    @app.exception_handler(HTTPException)
    def refused(request: Request, error: HTTPException) -> Response:
        return failure(request, error.status_code, error.detail)

    @app.exception_handler(RequestValidationError)
    def invalid(request: Request, error: RequestValidationError) -> Response:
        problems = (f"Check “{each['loc'][-1]}”. {each['msg']}." for each in error.errors()[:3])
        return failure(request, 422, " ".join(problems))

    @app.exception_handler(MscError)
    def unavailable(request: Request, error: MscError) -> Response:
        return failure(request, 503, str(error))


def failure(request: Request, status: int, message: str) -> Response:
    title = _FAILURE_TITLES.get(status, "That did not work")
    is_known = hasattr(request.state, "visitor")
    has_no_login = not is_known and status in (401, 403)  # Airflow answers a damaged token with 403
    if _is_in_place(request):
        return PlainTextResponse(message, 401 if has_no_login else status)
    if is_known:
        return render(request, "failure", status, title=title, message=message)
    if "text/html" not in request.headers.get("accept", ""):
        return PlainTextResponse(message, status)
    if not has_no_login:
        return _page_for_anyone(status, title, message, ("Go to the notes", address(request)))
    if request.method == "GET":
        # So that a link from a BI tool leads through the login to its note.
        query = f"?{request.url.query}" if request.url.query else ""
        return RedirectResponse(_login(request.url.path + query), 303)
    message = "Nothing was saved. Sign in, and then send the form again."
    return _page_for_anyone(status, "Your login has ended", message, ("Sign in", _login(address(request))))


def _is_in_place(request: Request) -> bool:
    """Whether static/forms.js sent the request. The browser is then still on the form's page."""
    return "msc-in-place" in request.headers


def _login(path: str) -> str:
    """Airflow's login, which leads on to the path. Behind a proxy, the request's own host may be an inner one."""
    return f"{API_ROOT_PATH}api/v2/auth/login?{urlencode({'next': urljoin(API_BASE_URL, path)})}"


def _page_for_anyone(status: int, title: str, message: str, link: tuple[str, str]) -> HTMLResponse:
    """It holds its own styles, since the stylesheet needs a login."""
    styles = assets()["viewer.css"]
    digest = b64encode(sha256(styles.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'sha256-{digest}'; frame-ancestors 'self'; base-uri 'none'"
    page = TEMPLATES.get_template("outside.html").render(title=title, message=message, link=link, styles=Markup(styles))
    return HTMLResponse(page, status, {"Content-Security-Policy": policy})
