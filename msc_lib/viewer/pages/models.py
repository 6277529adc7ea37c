"""Model versions, the report of each, and what one would change. Only a reader of notes is shown words from them."""

import json
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response

from msc_lib.api import site_pipeline
from msc_lib.models.metric import Metric
from msc_lib.viewer import blind, model_changes
from msc_lib.viewer.inputs import Line, PublishedResults
from msc_lib.viewer.model_history import sentence, why_current
from msc_lib.viewer.model_report import report
from msc_lib.viewer.permissions import CurrentVisitor
from msc_lib.viewer.responses import render
from msc_lib.viewer.results import Results
from msc_lib.viewer.site_pipeline import current_pipeline

router = APIRouter()
_CHANGES_SHOWN = 50


@router.get("/models")
def versions(request: Request, results: PublishedResults) -> Response:
    listed, decisions = results.rows("model_versions", version=None), results.rows("model_decisions", version=None)
    return render(
        request,
        "models",
        versions=listed,
        why_current={
            model.version: why_current([each for each in decisions if each.version == model.version])
            for model in listed
            if model.state == "current"
        },
        latest_decision={each.version: sentence(each) for each in reversed(decisions)},
        publication=results.publication,
    )


@router.get("/models/{version}")
def one_version(request: Request, results: PublishedResults, version: Line) -> Response:
    model = _find(results, version)
    metrics = [Metric(**row._asdict()) for row in results.rows("model_metrics", version=version)]
    return render(
        request,
        "model",
        model=model,
        parameters=json.loads(model.parameters),
        decisions=[sentence(each) for each in results.rows("model_decisions", version=version)],
        report=report(metrics),
        topics=dict(results.rows("topics")),
        agreement=blind.agreement(dict(results.rows("review_answers", version=version))),
    )


@router.get("/models/{version}/changes")
def what_would_change(request: Request, results: PublishedResults, visitor: CurrentVisitor, version: Line) -> Response:
    model = _find(results, version)
    sample = results.rows("sample_notes", limit=model_changes.SAMPLE_NOTES, most_characters=model_changes.LONGEST_NOTE)
    before, after = (
        nlp.pipe([row.text for row in sample], [row.category for row in sample])
        for nlp in (current_pipeline(request, results), site_pipeline(request.app.state.connections(), version))
    )
    changes = model_changes.compare(model.kind, zip([row.note_id for row in sample], before, after, strict=True))
    commonest = changes.counts.most_common(_CHANGES_SHOWN) if visitor.reads_notes else []
    results.log_access(sorted({changes.examples[change] for change, _ in commonest}), visitor.name, "model changes")
    topics = dict(results.rows("topics"))
    return render(request, "model_changes", model=model, changes=changes, commonest=commonest, topics=topics)


def _find(results: Results, version: str) -> Any:
    if not (found := results.rows("model_versions", version=version)):
        raise HTTPException(404, "No model has this version.")
    return found[0]
