"""Pages from templates, and redirects within the viewer."""

from functools import partial
from urllib.parse import quote, urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from msc_lib.icd.chapters import CHAPTERS
from msc_lib.render.legend import topic_title
from msc_lib.sections.topics import TOPIC_NAMES
from msc_lib.viewer.sealing import seal

_CHAPTERS = {chapter.range: chapter for chapter in CHAPTERS}


def _figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 or value == int(value) else f"{value:.3g}"


def _label(label: str) -> str:
    return _CHAPTERS[label].name if label in _CHAPTERS else topic_title(label) if label in TOPIC_NAMES else label


TEMPLATES = Environment(
    loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
TEMPLATES.globals |= {"chapters": _CHAPTERS, "style_of": {each: f"c{index}" for index, each in enumerate(_CHAPTERS)}}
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
