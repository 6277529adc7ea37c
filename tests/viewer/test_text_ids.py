"""Ids are any text, and a site may have no encounters, dates or billing. The viewer runs in this process."""

import re
from html import unescape

import pytest
from fastapi import Request
from fastapi.testclient import TestClient

from msc_lib.results.migrations import migrate
from msc_lib.results.site import set_viewer_url
from tests.pipeline import Site

pytestmark = pytest.mark.services

NUMBER_OF = {"7": 7, "-7": -7, str(2**63 - 1): 2**63 - 1} | dict.fromkeys(
    [
        "007",
        str(2**63),
        "9" * 400,
        "a/digest",
        "..",
        ".",
        "a b",
        "#1?x=2&y",
        "%2F",
        "~2F",
        "Zoë 😀",
        "\\N",
        "\"{,}'",
        "1\n",
    ]
)


@pytest.fixture
def site(connections, source_owner_url):
    """A note, a patient and an encounter for each id, and the note "alone" with no encounter."""
    site = Site(connections, source_owner_url)
    migrate(connections)
    set_viewer_url(connections, "http://testserver")
    site.source(
        "CREATE SCHEMA site; CREATE TABLE site.notes (note_id text, patient_id text, encounter_id text, text text)"
    )
    site.source("GRANT USAGE ON SCHEMA site TO source_reader; GRANT SELECT ON site.notes TO source_reader")
    site.source(
        "INSERT INTO site.notes SELECT id, id, nullif(id, 'alone'), 'Has gout.' FROM unnest(%s) id",
        [*NUMBER_OF, "alone"],
    )
    site.run("msc_annotate")
    site.source("UPDATE site.notes SET text = 'Has asthma.'")
    assert site.run("msc_annotate")["written"] == len(NUMBER_OF) + 1  # through a merge
    return site


@pytest.fixture
def client(site, tmp_path, monkeypatch):
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path))  # importing Airflow writes there
    from msc_lib.viewer.app import create_app
    from msc_lib.viewer.permissions import Visitor, identify

    def administrator(request: Request):
        request.state.visitor = Visitor("admin", *[True] * 5)
        return request.state.visitor

    app = create_app(lambda: site.connections)
    app.dependency_overrides[identify] = administrator
    with TestClient(app) as client:
        yield client


def test_any_id_has_its_pages_and_links_and_is_a_number_only_if_it_is_one(site, client):
    rows = site.query("SELECT note_id, row_id, subject_id, hadm_id, mimic, viewer_url FROM msc.notes")
    assert {row[0]: row[1:5] for row in rows} == {
        each: (number, number, number, None) for each, number in (NUMBER_OF | {"alone": None}).items()
    }
    for each, *_, viewer_url in rows:
        waiting, headings = [viewer_url], {}
        while waiting:
            page = client.get(address := waiting.pop()).raise_for_status().text
            assert not re.search(r"\bNone\b|No date|Charted|<th>Date|Billed", page), address
            headings[address] = unescape(re.search(r"<h1>(.*?)</h1>", page, re.S)[1])
            if "?patient=" in address:
                assert "1 note matches" in page
                assert ("<th>Admission" in page) == (each != "alone")
            links = re.findall(r'href="(/(?:notes|admissions|patients)/[^"?#]*|/\?patient=[^&"]*(?="))', page)
            waiting += set(map(unescape, links)) - {*headings, *waiting}
        assert viewer_url.removeprefix("http://testserver") in headings, "SQL and Python write the address alike"
        kinds = ["Note", "Patient", *([] if each == "alone" else ["Admission"])]
        assert set(headings.values()) == {"Notes", *(f'{kind} <span class="soft">{each}</span>' for kind in kinds)}
