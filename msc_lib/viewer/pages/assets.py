"""The stylesheet, the script and the icon. They are a route, since a mounted folder would escape the login."""

from functools import cache
from importlib.resources import files

from fastapi import APIRouter, HTTPException, Response

from msc_lib.render.page import stylesheet
from msc_lib.viewer.blind import LETTERS

router = APIRouter()
_MEDIA_TYPES = {"viewer.css": "text/css", "viewer.js": "text/javascript", "icon.svg": "image/svg+xml"}


@cache
def _content(name: str) -> str:
    content = files("msc_lib.viewer").joinpath("static", name).read_text("utf-8")
    if name == "viewer.css":
        return stylesheet() + content + "".join(f'.letter-{each}{{--tag:"{each}"}}\n' for each in LETTERS)
    return content


@router.get("/static/{name}")
def asset(name: str) -> Response:
    if name not in _MEDIA_TYPES:
        raise HTTPException(404, "There is no such file.")
    return Response(_content(name), media_type=_MEDIA_TYPES[name], headers={"Cache-Control": "private, max-age=600"})
