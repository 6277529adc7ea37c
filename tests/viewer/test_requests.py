"""Who may do what, and what wrong requests get, over plain HTTP to the real Airflow."""

import re

import httpx
import pytest

import msc_lib
from msc_lib.viewer.responses import MOST_REQUEST_BYTES
from tests.viewer.samples import ADMISSION, AWKWARD, AWKWARD_ID, FIRST_ROW, NOTES, PATIENT

pytestmark = pytest.mark.airflow

PATIENT_PAGES = [
    *("", f"notes/{AWKWARD_ID}", f"admissions/3/{ADMISSION}", "keywords", "keywords/390-459"),
    *("paste", "corrections", "headers", "review", "review/questions"),
    *(f"admissions/3/{ADMISSION}/digest?focus=390-459", f"admissions/3/{ADMISSION}/problems", f"patients/3/{PATIENT}"),
]
EDITS = ["headers", "headers/remove", "corrections", "corrections/draft", "corrections/preview", "corrections/undo"]
FORMS = ["", "paste", "headers/search", "review", *EDITS]
CORRECTION = {"header": "Zebra checklist:", "topic": "plan"}


def statuses(client, method, paths):
    return {client.request(method, f"/msc/{path}").status_code for path in paths}


def found(client, **filters):
    """Every note that a search finds, page after page."""
    page, note_ids = client.post("/msc/", data=filters, follow_redirects=True), []
    while True:
        note_ids += re.findall(r'href="/msc/notes/(\d+)', page.raise_for_status().text)
        if not (more := re.search(r'href="([^"]*)">Next page', page.text)):
            return note_ids
        page = client.get(more[1].replace("&amp;", "&"))


def test_every_route_refuses_anonymous_requests(published):
    with httpx.Client(base_url=published.access.airflow_url, trust_env=False) as anonymous:
        assert statuses(
            anonymous, "GET", [*PATIENT_PAGES, "models", "models/1", "access-log", "static/viewer.css"]
        ) == {401}
        assert statuses(anonymous, "POST", FORMS) == {401}
        assert statuses(anonymous, "GET", ["docs", "redoc", "openapi.json"]) == {404}


def test_a_login_alone_gives_no_patient_data(client_of, published):
    client = client_of("viewer")
    assert statuses(client, "GET", [*PATIENT_PAGES, "access-log"]) == statuses(client, "POST", FORMS) == {403}
    assert statuses(client, "GET", ["models"]) == {200}
    assert not published.query("SELECT FROM msc_data.note_accesses")


def test_a_listed_reader_reads_but_neither_edits_nor_audits(client_of):
    client = client_of("clinician")
    assert statuses(client, "GET", PATIENT_PAGES) == {200}
    assert statuses(client, "POST", EDITS) == statuses(client, "GET", ["access-log"]) == {403}


def test_the_login_cookie_writes_only_from_our_own_pages(client_of, published):
    client = client_of("admin")
    client.cookies["_token"] = client.headers.pop("Authorization").removeprefix("Bearer ")
    for headers in ({}, {"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}):
        assert client.post("/msc/headers", data=CORRECTION, headers=headers).status_code == 403
    assert not published.query("SELECT FROM msc.header_corrections")
    assert client.post("/msc/headers", data=CORRECTION, headers={"Origin": published.access.airflow_url}).is_redirect
    assert published.query("SELECT header FROM msc.header_corrections") == [("zebra checklist",)]


def test_a_note_is_not_shown_unless_its_opening_is_logged(client_of, published):
    published.query("ALTER TABLE msc_data.note_accesses ADD CONSTRAINT no_room CHECK (false)")
    try:
        response = client_of("admin").get(f"/msc/notes/{AWKWARD_ID}")
    finally:
        published.query("ALTER TABLE msc_data.note_accesses DROP CONSTRAINT no_room")
    assert response.status_code == 503
    assert "Walks daily" not in response.text


def test_each_filter_finds_what_sql_finds(client_of, published):
    client = client_of("admin")
    stay = [str(FIRST_ROW + day) for day in range(NOTES)]
    assert found(client, patient=f" {PATIENT} ") == found(client, admission=ADMISSION, chapter="390-459") == stay
    assert found(client, patient=PATIENT, keyword="Pneumonia") == found(client, note="'; --") == []
    expected = published.query(
        """SELECT DISTINCT note_id FROM msc.note_segments JOIN msc.notes USING (note_id)
           WHERE chapter = '390-459' AND kind = 'problem' AND assertion = 'present'
             AND category = 'Discharge summary' ORDER BY 1"""
    )
    assert len(expected) > 50
    assert found(client, chapter="390-459", category="Discharge summary") == [note_id for (note_id,) in expected]


def test_search_finds_a_drug_but_no_chapter_that_is_only_denied_related_or_a_relatives(client_of):
    client = client_of("admin")
    assert found(client, patient=PATIENT, keyword="albuterol") == [AWKWARD_ID]
    for filters in ({"chapter": "460-519"}, {"chapter": "240-279"}, {"keyword": "diabetes mellitus"}):
        assert found(client, patient=PATIENT, **filters) == []
    legend = re.search(r'aria-label="Chapters">(.*?)</nav>', client.get(f"/msc/admissions/3/{ADMISSION}").text, re.S)[1]
    assert re.findall(r'focus=([\d-]+).*"count">[1-9]', legend) == ["390-459", "580-629"]


def test_a_keyword_with_punctuation_is_found_with_or_without_it(client_of, published):
    [(word,)] = published.query("SELECT word FROM msc.keywords WHERE word ~ '[-'']' ORDER BY count LIMIT 1")
    client = client_of("admin")
    assert found(client, keyword=word) == found(client, keyword=re.sub("[-']", " ", word)) != []


def test_pages_say_which_keywords_are_related_and_which_models_are_built_in(client_of):
    client = client_of("admin")
    assert set(re.findall(r">(Problem|Related)</td>", client.get("/msc/keywords/390-459").text)) == {
        "Problem",
        "Related",
    }
    assert "Built in" in client.get("/msc/models/colorer-builtin").raise_for_status().text


def test_python_loads_the_current_models_or_a_version(published, monkeypatch):
    monkeypatch.setenv("MSC_HOME", str(published.home.path))
    stored = published.query(
        "SELECT start_offset, end_offset, code, assertion FROM msc.note_segments WHERE note_id = %s ORDER BY 1",
        AWKWARD_ID,
    )
    [(version,)] = published.query("SELECT DISTINCT colorer_version FROM msc.notes")
    for models in ("current", version):
        note = msc_lib.load(models)(AWKWARD, "Physician")
        assert [(each.start, each.end, each.code, each.assertion) for each in note.segments] == stored


def test_wrong_requests_are_explained_without_repeating_them(client_of, published):
    client = client_of("admin")
    [(version,)] = published.query("SELECT DISTINCT colorer_version FROM msc.notes")
    for path, form, status in [
        ("notes/Quixotic", None, 404),
        ("notes/Quixotic%00", None, 422),
        (f"notes/{AWKWARD_ID}?focus=Quixotic", None, 422),
        ("admissions/3/1", None, 404),
        (f"admissions/3/{10**30}", None, 404),
        ("models/Quixotic", None, 404),
        ("?keyword=Quixotic", None, 400),
        ("", {"chapter": "390-459", "assertion": "absent"}, 422),
        ("paste", {"text": ""}, 422),
        ("paste", {"text": "Quixotic " * (MOST_REQUEST_BYTES // 9 + 1)}, 413),
        ("headers", {"header": "Quixotic", "topic": "Quixotic"}, 422),
        ("headers", {"header": "Quixotic " * 17, "topic": "plan"}, 422),
        ("headers", {"header": "1.", "topic": "plan"}, 422),
        ("review", {"version": version, "answer": ["generic"]}, 422),
        ("review", {"version": "Quixotic", "answer": ["generic"] * 17}, 422),
    ]:
        response = client.request("POST" if form else "GET", f"/msc/{path}", data=form)
        assert response.status_code == status, path
        assert "Quixotic" not in response.text
        assert response.headers["Cache-Control"] == "no-store"
        assert response.headers["Content-Security-Policy"].startswith("default-src 'none'")


def test_every_page_says_so_when_nothing_is_published(client_of, published):
    client = client_of("admin")
    [(generation,)] = published.query("SELECT generation FROM msc_data.publication")
    published.query("UPDATE msc_data.publication SET generation = NULL")
    try:
        assert "Nothing is published yet" in client.get("/msc/").text
        assert statuses(client, "GET", ["keywords", "keywords/390-459", "headers", "review", "models"]) == {200}
        assert statuses(client, "GET", ["corrections", "models/colorer-builtin/changes"]) == {200}
        assert client.post("/msc/corrections/preview", data={"wording": "a", "gives": "nothing"}).is_success
    finally:
        published.query("UPDATE msc_data.publication SET generation = %s", generation)


def test_airflow_lists_the_plugin_with_its_preloading(client_of):
    plugins = client_of("admin").get("/api/v2/plugins").raise_for_status().json()["plugins"]
    [ours] = [plugin for plugin in plugins if plugin["name"] == "msc"]
    assert [each["name"] for each in ours["fastapi_root_middlewares"]] == ["Preload the note viewer"]
