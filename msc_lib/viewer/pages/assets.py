"""The files of static/. They are a route, since a mounted folder would escape the login."""

from fastapi import APIRouter, HTTPException, Response

from msc_lib.viewer.assets import MEDIA_TYPES, assets

router = APIRouter()


@router.get("/static/{name}")
def asset(name: str) -> Response:
    if name not in assets():
        raise HTTPException(404, "There is no such file.")
    media_type = MEDIA_TYPES[name.rpartition(".")[2]]
    return Response(assets()[name], media_type=media_type, headers={"Cache-Control": "private, max-age=600"})
