"""The stylesheet, the scripts and the icon."""

from functools import cache
from importlib.resources import files

from msc_lib.render.page import stylesheet
from msc_lib.viewer.blind import LETTERS

MEDIA_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


@cache
def assets() -> dict[str, str]:
    """The content of each file of static/, by its name."""
    found = {each.name: each.read_text("utf-8") for each in files(__package__).joinpath("static").iterdir()}
    letters = "".join(f'.letter-{each}{{--tag:"{each}"}}\n' for each in LETTERS)
    return found | {"viewer.css": stylesheet() + found["viewer.css"] + letters}
