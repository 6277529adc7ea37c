"""Model versions, and the report of each. Nothing here is patient data."""

import json

from fastapi import APIRouter, HTTPException, Request, Response

from msc_lib.models.metric import Metric
from msc_lib.viewer import blind
from msc_lib.viewer.inputs import Line, PublishedResults
from msc_lib.viewer.model_report import report
from msc_lib.viewer.responses import render

router = APIRouter()


@router.get("/models")
def versions(request: Request, results: PublishedResults) -> Response:
    listed = results.rows("model_versions", version=None)
    return render(request, "models", versions=listed, publication=results.publication)


@router.get("/models/{version}")
def one_version(request: Request, results: PublishedResults, version: Line) -> Response:
    found = results.rows("model_versions", version=version)
    if not found:
        raise HTTPException(404, "No model has this version.")
    return render(
        request,
        "model",
        model=found[0],
        parameters=json.loads(found[0].parameters),
        decisions=results.rows("model_decisions", version=version),
        report=report([Metric(**row._asdict()) for row in results.rows("model_metrics", version=version)]),
        agreement=blind.agreement(dict(results.rows("review_answers", version=version))),
    )
