"""Where the login leads when it was opened in a new tab, from a form that still waits in another."""

from fastapi import APIRouter, Request, Response

from msc_lib.viewer.responses import render

router = APIRouter()


@router.get("/signed-in")
def signed_in(request: Request) -> Response:
    message = "Close this tab, and send the form again. What you entered is still there."
    return render(request, "failure", title="You are signed in", message=message)
