import re

import pytest

from msc_lib.steps.pipelines import PIPELINES
from tests.docs.pages import PAGES, ROOT


@pytest.mark.parametrize("pipeline", PIPELINES.values(), ids=PIPELINES)
def test_every_parameter_is_listed_with_its_default(pipeline):
    page = (ROOT / "docs" / "dags.md").read_text()
    for name, default in pipeline.checked({}).items():
        shown = "empty" if default in (None, (), "") else str(default).lower()
        assert f"| `{name}` | {shown} |" in page


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
