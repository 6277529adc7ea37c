"""The site's current models with its corrections, loaded once for all requests."""

from functools import lru_cache

from fastapi import Request

from msc_lib.api import Pipeline
from msc_lib.coloring.corrections import TermCorrection
from msc_lib.connections import Connections
from msc_lib.results.term_corrections import current_corrections
from msc_lib.store.registry import current_versions, load_models, version_pair
from msc_lib.viewer.results import Results


def current_pipeline(request: Request, results: Results) -> Pipeline:
    versions = version_pair(current_versions(results.transaction))
    return _load(request.app.state.connections(), versions, current_corrections(results.transaction))


@lru_cache(maxsize=1)
def _load(connections: Connections, versions: tuple[str, str], corrections: tuple[TermCorrection, ...]) -> Pipeline:
    """`versions` is part of the cache's key, so that a promotion shows at once."""
    return Pipeline(load_models(connections), corrections)
