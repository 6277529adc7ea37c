"""Mounts the note viewer at /msc/ and puts it in the UI's navigation."""

import asyncio
from functools import cache
from threading import Thread
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from airflow.configuration import conf
from airflow.plugins_manager import AirflowPlugin

if TYPE_CHECKING:
    from starlette.types import ASGIApp, Receive, Scope, Send

PREFIX = "/msc"
ADDRESS = urlsplit(conf.get("api", "base_url", fallback="")).path.rstrip("/") + PREFIX


@cache
def load_viewer() -> "ASGIApp":
    # Every Airflow process loads this file, each task too. Only the API server should pay for these imports.
    from msc_lib.airflow.connections import resolve_connections
    from msc_lib.viewer.app import create_app

    return create_app(resolve_connections)


def preload_viewer(app: "ASGIApp") -> "ASGIApp":
    """A middleware that adds nothing. Being built as the API server starts, it is how a plugin learns of the start."""

    def preload() -> None:
        load_viewer()
        from msc_lib.viewer.app import warm_up

        warm_up()

    Thread(target=preload, name="msc viewer", daemon=True).start()
    return app


async def viewer(scope: "Scope", receive: "Receive", send: "Send") -> None:
    app = await asyncio.to_thread(load_viewer)
    await app(scope, receive, send)


class MscViewer(AirflowPlugin):
    name = "msc"
    fastapi_apps = [{"name": "Note viewer", "app": viewer, "url_prefix": PREFIX}]  # noqa: RUF012
    fastapi_root_middlewares = [{"name": "Preload the note viewer", "middleware": preload_viewer}]  # noqa: RUF012
    external_views = [  # noqa: RUF012
        {
            "name": "Notes",
            "href": f"{ADDRESS}/",
            "icon": f"{ADDRESS}/static/icon.svg",
            "url_route": "msc",
            "destination": "nav",
            "nav_top_level": True,
        }
    ]
