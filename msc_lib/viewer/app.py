"""The viewer's routes, and the permission that each needs."""

import gc
from collections.abc import Callable

from fastapi import Depends, FastAPI

from msc_lib.connections import Connections
from msc_lib.document import Note
from msc_lib.viewer.guard import guard, require_same_origin
from msc_lib.viewer.note_view import view_note
from msc_lib.viewer.pages import (
    access_log,
    admissions,
    assets,
    corrections,
    headers,
    keywords,
    models,
    notes,
    paste,
    problems,
    review,
    search,
    signed_in,
)
from msc_lib.viewer.permissions import identify, require_administrator, require_model_reader, require_note_reader
from msc_lib.viewer.query import read_keyword
from msc_lib.viewer.responses import TEMPLATES, explain_failures


def create_app(connections: Callable[[], Connections]) -> FastAPI:
    # Airflow does not check logins for a plugin, so `identify` does. It would not cover /docs, so that is off.
    app = FastAPI(openapi_url=None, dependencies=[Depends(identify), Depends(require_same_origin)])
    app.state.connections = connections
    app.middleware("http")(guard)
    explain_failures(app)
    for page in (search, notes, admissions, problems, keywords, paste, corrections, headers, review):
        app.include_router(page.router, dependencies=[Depends(require_note_reader)])
    app.include_router(models.router, dependencies=[Depends(require_model_reader)])
    app.include_router(access_log.router, dependencies=[Depends(require_administrator)])
    app.include_router(assets.router)
    app.include_router(signed_in.router)
    return app


def warm_up() -> None:
    """Does what the first page would wait for: compiles the templates, and loads the colorer and ICD's titles."""
    for name in TEMPLATES.list_templates():
        TEMPLATES.get_template(name)
    read_keyword("asthma", lambda words: [])
    view_note(Note("A note."), None)
    # A long page makes Python collect garbage, which would walk all of this, and of Airflow, for a third of a second.
    gc.freeze()
