"""Does ahead of time what the first page would otherwise wait for."""

from msc_lib.icd.chapters import CHAPTER_RANGES
from msc_lib.viewer.note_view import view_note
from msc_lib.viewer.responses import TEMPLATES
from msc_lib.viewer.stored import stored_annotations


def warm_up() -> None:
    """Compiles the templates, and loads the compiled loops that split words and write HTML."""
    for name in TEMPLATES.list_templates():
        TEMPLATES.get_template(name)
    view_note(stored_annotations("A note.", [], []), focus=CHAPTER_RANGES[0])
