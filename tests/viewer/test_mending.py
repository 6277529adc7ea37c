"""Corrections, headers, decisions about models and the blind review, used in Chromium against the real Airflow."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from msc_lib.coloring.corrections import TermCorrection
from msc_lib.icd.chapters import CHAPTER_RANGES
from msc_lib.sections.paper.comparison import VARIANTS, model_figures
from msc_lib.steps.local import run_pipeline
from msc_lib.viewer import correction_preview
from msc_lib.viewer.results import open_results
from tests.viewer.samples import AWKWARD_ID, NOTES, PATIENT

pytestmark = pytest.mark.airflow
expect.set_options(timeout=30_000)

SELECT_WORDS = """words => {
    const walker = document.createTreeWalker(document.querySelector(".note"), NodeFilter.SHOW_TEXT);
    while (!walker.currentNode.data?.includes(words)) walker.nextNode();
    const node = walker.currentNode, start = node.data.indexOf(words);
    getSelection().setBaseAndExtent(node, start, node, start + words.length);
}"""


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_an_editor_mends_a_color_from_a_note_and_undoes_it(visit, published, client_of):
    page = visit(f"/msc/notes/{AWKWARD_ID}", "editor")
    page.locator("mark", has_text="Atrial fibrillation").click()
    press(page, "Mend this color")
    page.get_by_label("No color").check()
    page.get_by_label("Also replace longer names").check()
    page.get_by_role("combobox").first.select_option("Physician")
    press(page, "Show what would change")
    expect(page.get_by_role("row", name="I48.91").first).to_contain_text("atrial fibrillation")
    [(holding,)] = published.query(
        r"""SELECT count(*) FROM msc.colored_notes JOIN msc.notes USING (note_id)
            WHERE category = 'Physician' AND text ~* 'atrial\s+fibrillation'"""
    )
    assert holding >= NOTES
    expect(page.get_by_role("heading", name=f"This would change {holding} notes")).to_be_visible()
    assert published.query("SELECT count(*) FROM msc_data.note_accesses WHERE page = 'correction'") == [(5,)]
    assert not published.query("SELECT FROM msc.term_corrections")

    page.goto(f"/msc/notes/{AWKWARD_ID}")
    page.evaluate(SELECT_WORDS, "Walks daily")
    press(page, "Mend this color")
    page.get_by_label("ICD-10-CM code").fill("I48.99")
    press(page, "Show what would change")
    expect(page.get_by_role("alert")).to_contain_text("neither an ICD-10-CM code")
    page.get_by_label("ICD-10-CM code").fill("pneumonia")
    press(page, "Show what would change")
    expect(page.get_by_role("heading", name="This would change 1 note of")).to_be_visible()
    press(page, "Save")
    row = page.get_by_role("row", name="walks daily")
    expect(row).to_contain_text(re.compile("J18.9.*editor.*Waits for a run", re.S))
    press(page, "Change")
    page.get_by_label("Which chapter").select_option("710-739")
    press(page, "Show what would change")
    expect(page.get_by_text("replaces the correction that editor made")).to_be_visible()
    press(page, "Save")
    expect(row).to_contain_text("Musculoskeletal")
    assert published.query("SELECT in_longer_names FROM msc.term_corrections") == [(False,)]

    client = client_of("clinician")
    assert re.search(
        r'absent"[^>]*>walks daily</mark>', client.post("/msc/paste", data={"text": "No walks daily."}).text
    )
    published.query("UPDATE msc.term_corrections SET category = 'Physician'")
    for category, is_marked in (("", False), ("Physician", True)):
        pasted = client.post("/msc/paste", data={"text": "He walks daily.", "category": category})
        assert ("walks daily</mark>" in pasted.raise_for_status().text) == is_marked
    assert "Mend this color" not in client.get(f"/msc/notes/{AWKWARD_ID}").text
    try:
        assert run_pipeline(published.connections, "msc_annotate")["written"] == 1
        found = client.post("/msc/", data={"keyword": "walks daily"}, follow_redirects=True)
        assert f"/msc/notes/{AWKWARD_ID}" in found.text
        page.reload()
        expect(row).to_contain_text("Published")
        press(page, "Undo")
        expect(page.get_by_role("status")).to_contain_text(re.compile("Undone.*after the next run", re.S))
        assert not published.query("SELECT FROM msc.term_corrections")
    finally:
        published.query("TRUNCATE msc.term_corrections")
        run_pipeline(published.connections, "msc_annotate")
    assert not [path for path in published.home.path.rglob("*.log") if path.is_file() and b"walks" in path.read_bytes()]


def test_a_preview_leaves_out_what_is_so_already_and_estimates_from_a_sample(published, monkeypatch):
    def preview(code=None, in_longer_names=True):
        draft = TermCorrection("atrial fibrillation", code=code, in_longer_names=in_longer_names)
        with open_results(published.connections) as results:
            return correction_preview.preview_correction(results, draft)

    exact, same = preview(), preview(code="I48.91")
    assert exact.scale == 1
    assert len(same.changed) < len(same.holding) == len(exact.changed)
    assert len(exact.replaced) > len(preview(in_longer_names=False).replaced) == 1
    monkeypatch.setattr(correction_preview, "MOST_SEARCHED", exact.published // 2)
    monkeypatch.setattr(correction_preview, "MOST_READ", 30)
    sampled = preview()
    assert len(sampled.changed) <= 30
    assert len(sampled.changed) * sampled.scale == pytest.approx(len(exact.changed), rel=0.5)


def test_an_editor_pages_searches_sets_changes_and_removes_headers(visit, published):
    published.query(
        """INSERT INTO msc.topics (topic, title) VALUES ('zb', 'Zebra care');
           INSERT INTO msc_data.header_counts
           SELECT generation, 'okapi ' || chr(97 + n / 26) || chr(97 + n % 26), topic, true, sections, 1, 1, 0, doubtful
           FROM msc_data.publication, generate_series(0, 29) n,
                (VALUES ('plan', 130, 0), ('other', 3, 3)) counts (topic, sections, doubtful)"""
    )
    corrections = "SELECT header, topic, corrected_by FROM msc.header_corrections"
    try:
        page = visit("/msc/headers", "editor")
        page.get_by_label("Words of a header").fill("zebra")
        press(page, "Search")
        example = page.get_by_role("row", name="zebra checklist").get_by_role("link")
        expect(example).to_contain_text(re.compile("Slept well|All done"))
        assert (PATIENT,) in published.query(
            "SELECT subject_id FROM msc_data.note_accesses JOIN msc.notes USING (note_id)"
        )
        page.get_by_label("Words of a header").fill("OKAPI")
        press(page, "Search")
        expect(page.get_by_text("1 to 25 of 30")).to_be_visible()
        page.get_by_role("link", name="Next page").click()
        row = page.get_by_role("row", name="okapi bd")
        expect(row.get_by_role("cell")).to_contain_text(["133", "3"])
        row.get_by_role("combobox").select_option(label="Zebra care")
        row.get_by_role("button", name="Set").click()
        expect(page.get_by_text("26 to 29 of 29")).to_be_visible()
        assert "okapi" not in page.url.lower()
        assert published.query(corrections) == [("okapi bd", "zb", "editor")]

        published.query("UPDATE msc.header_corrections SET header = 'Okapi BD:'")
        page.reload()
        row.get_by_role("combobox").select_option("plan")
        with page.expect_navigation():
            press(page, "Change")
        assert published.query(corrections) == [("okapi bd", "plan", "editor")]
        press(page, "Remove")
        expect(page.get_by_text("26 to 30 of 30")).to_be_visible()
    finally:
        published.query(
            """DELETE FROM msc_data.header_counts WHERE header LIKE 'okapi %';
               TRUNCATE msc.header_corrections; DELETE FROM msc.topics WHERE topic = 'zb'"""
        )
    # The test's own rows aside, the counts are those of all the sections with each header.
    assert not published.query(
        """SELECT header, count(*) FROM msc_data.note_sections JOIN msc_data.publication USING (generation)
           WHERE header IS NOT NULL GROUP BY 1 EXCEPT SELECT header, sections FROM msc_data.uncorrected_headers"""
    )


def test_models_says_who_decided_and_what_a_version_would_change(published, client_of):
    [(version,)] = published.query("SELECT DISTINCT sections_version FROM msc.notes")
    run_pipeline(published.connections, "msc_promote", version=version, reason="Radiology looks right.")
    run_pipeline(published.connections, "msc_promote", action="release", version=version, reason="Carry on.")
    published.query("UPDATE msc_data.runs SET triggered_by = 'ada' WHERE dag_id = 'msc_promote'")
    engineer, admin = client_of("viewer"), client_of("admin")
    models = engineer.get("/msc/models").text
    assert re.search(r"is current. ada pinned it on 20.*“Radiology looks right.” ada released .*“Carry on.”", models)
    truth = np.array([0, 1, 1, 1])
    figures = [each for name in VARIANTS for each in model_figures(truth, np.eye(2)[[0, 0, 1, 1]], "ab", name, 0)]
    for each in (each for each in figures if not each.label):
        insert = "INSERT INTO msc_data.model_metrics (version, name, value, split, variant) VALUES (%s, %s, %s, %s, %s)"
        published.query(insert, version, each.name, each.value, each.split, each.variant)
    report = engineer.get(f"/msc/models/{version}").text
    published.query("DELETE FROM msc_data.model_metrics WHERE split = %s", figures[0].split)
    assert "Its accuracy is " in report
    assert len(re.findall(r", on the [a-z ]+</th><td class=.number.>0.750<", report)) == 6

    assert "sections of 0 of 100 sampled notes" in engineer.get(f"/msc/models/{version}/changes").text
    counts, words = (each.get("/msc/models/colorer-builtin/changes").text for each in (engineer, admin))
    assert re.search(r"marks of [1-9]\d* of 100 sampled notes", counts)
    assert "/msc/notes/" not in counts
    logged = published.query("SELECT reader, note_id FROM msc_data.note_accesses")
    assert {("admin", each) for each in re.findall(r"/msc/notes/(\d+)", words)} == set(logged) != set()


def test_a_review_outlasts_its_login_a_rollback_and_a_second_tab(visit, published, client_of):
    [(version,)] = published.query("SELECT DISTINCT colorer_version FROM msc.notes")
    page = visit("/msc/review/questions", "clinician")
    page.evaluate("for (const box of document.querySelectorAll('select')) box.value = 'generic'")
    login = page.context.cookies()
    page.context.clear_cookies()
    press(page, "Send my answers")
    expect(page.get_by_role("alert")).to_contain_text("Sign in again")
    page.context.add_cookies(login)
    shown = """UPDATE msc_data.generations SET colorer_version = %s
               WHERE generation = (SELECT generation FROM msc_data.publication)"""
    published.query(shown, "colorer-builtin")
    try:
        press(page, "Send my answers")
        expect(page.get_by_text(f"For {version}: 1 where")).to_be_visible()
        expect(page.get_by_text("now colored by another version")).to_be_visible()
    finally:
        published.query(shown, version)

    client = client_of("clinician")
    assert client.post("/msc/review", data={"version": version, "answer": ["generic"] * 17}).is_redirect
    second = client.post("/msc/review", data={"version": version, "answer": CHAPTER_RANGES})
    assert (second.status_code, "were not stored" in second.text) == (409, True)
    assert published.query("SELECT DISTINCT version, answer FROM msc.blind_reviews") == [(version, "generic")]
