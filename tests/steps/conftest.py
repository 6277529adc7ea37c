import pytest

from msc_lib.results.migrations import migrate
from msc_lib.sources.loading import load_samples
from tests.pipeline import Site


@pytest.fixture
def site(connections, source_owner_url):
    """200 synthetic MIMIC-III notes, a migrated result schema, and no model."""
    load_samples(source_owner_url, 200)
    migrate(connections)
    return Site(connections, source_owner_url)


@pytest.fixture
def larger_site(site):
    """Enough notes for a trained colorer to beat the built-in one."""
    load_samples(site.source_owner_url, 600)
    return site


@pytest.fixture
def annotated(site):
    site.install("colorer")
    site.install("sections")
    site.run("msc_annotate")
    return site
