"""Searching, reading and pasting, in Chromium against the real Airflow."""

import re

import pytest
from playwright.sync_api import expect

from msc_lib.viewer.responses import MOST_REQUEST_BYTES
from tests.viewer.samples import ADMISSION, AWKWARD_ID, FIRST_ROW, NOTES, PATIENT

pytestmark = pytest.mark.airflow
expect.set_options(timeout=30_000)

STAY = f"/msc/admissions/3/{ADMISSION}"


def logged(published, page_name):
    rows = published.query("SELECT DISTINCT note_id FROM msc_data.note_accesses WHERE page = %s ORDER BY 1", page_name)
    return [note_id for (note_id,) in rows]


def test_a_search_counts_its_notes_and_opens_one_at_the_match(visit):
    page = visit("/msc/keywords")
    page.get_by_role("link", name="More keywords of Circulatory").click()
    keyword = page.get_by_role("row", name="Problem").get_by_role("link").first
    word = keyword.text_content()
    keyword.click()
    box = page.get_by_label("Keyword", exact=True)
    expect(box).to_have_value(word)
    expect(page.get_by_role("status")).to_contain_text(re.compile(r"[1-9]\d* notes match"))

    page.get_by_label("Chapter").select_option("")
    page.get_by_label("Patient id").fill(str(PATIENT))
    box.fill("afib")
    box.press("Enter")
    expect(page.get_by_role("status")).to_contain_text(f"{NOTES} notes match, by date")
    assert "afib" not in page.url
    box.fill("PNA")
    box.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("0 notes match")
    page.get_by_role("link", name="take in what is absent").click()
    page.set_viewport_size({"width": 1400, "height": 300})
    page.get_by_role("link", name=AWKWARD_ID).click()
    expect(page.locator(":focus")).to_have_text("pneumonia")
    expect(page.locator(":focus")).to_be_in_viewport()

    # With no focus, a band in the chapter's color stands beside its passage.
    band = page.locator(".band[title*='circulatory' i]").last.bounding_box()
    mark = page.locator("mark", has_text="heart failure").bounding_box()
    assert band["y"] - 3 <= mark["y"] <= band["y"] + band["height"]
    assert band["x"] > mark["x"] + mark["width"]


def test_the_stepper_runs_through_a_whole_admission_from_where_the_reader_is(visit, published):
    passages = published.query(
        "SELECT note_id FROM msc.note_passages WHERE hadm_id = %s AND chapter = '390-459' ORDER BY 1", ADMISSION
    )
    total, on_first_page = len(passages), sum(int(note_id) < FIRST_ROW + 15 for (note_id,) in passages)
    page = visit(f"/msc/notes/{AWKWARD_ID}?focus=390-459")
    page.get_by_role("link", name="Whole admission").click()
    output = page.locator("output")
    expect(output).to_have_text(f"{total} passages")
    days = page.locator("article h2").all_text_contents()
    page.get_by_role("button", name="Next").click()
    expect(page.locator(":focus")).to_contain_text("Atrial fibrillation.")

    page.locator("#note-9").evaluate("note => note.scrollIntoView()")
    page.keyboard.press("n")
    expect(page.locator("#note-9 :focus")).to_be_visible()
    for place in range(int(output.text_content().split()[0]) + 1, total + 1):
        page.keyboard.press("n")
        expect(output).to_have_text(f"{place} of {total}")
    days += page.locator("article h2").all_text_contents()
    assert [title[-2:] for title in days] == [f"{day + 1:02}" for day in range(NOTES)]
    page.keyboard.press("n")
    expect(output).to_have_text(f"{total} of {total}")
    for place in range(total - 1, on_first_page - 1, -1):
        page.keyboard.press("p")
        expect(output).to_have_text(f"{place} of {total}")

    page.get_by_role("link", name="Genitourinary").click()
    expect(page.locator("article")).to_have_count(1)


def test_the_digest_and_the_problem_lists_lead_to_their_places_and_are_logged(visit, published):
    page = visit(STAY, "clinician")
    page.get_by_role("link", name="Digest").click()
    page.get_by_role("link", name="Circulatory").click()
    copied = page.locator(".excerpts li", has_text="Atrial fibrillation persists.")
    expect(copied).to_contain_text(f"Repeated in {NOTES - 2} later notes")
    expect(page.locator("article")).to_have_count(2)
    assert logged(published, "digest") == [AWKWARD_ID, str(FIRST_ROW + 1)]
    page.locator(".excerpts li", has_text="heart failure is worse").get_by_role("link").click()
    expect(page.locator(":focus")).to_contain_text("heart failure is worse")

    for path in (f"{STAY}/problems", f"/msc/patients/3/{PATIENT}"):
        page.goto(path)
        row = page.get_by_role("table", name="Present").get_by_role("row", name="Atrial fibrillation")
        expect(row).to_contain_text(re.compile(rf"I48\.91 Unspecified atrial.*{NOTES} present.*2150-01-{NOTES}", re.S))
        expect(page.get_by_role("table", name="In the family")).to_contain_text("Mother had diabetes mellitus.")
        expect(page.get_by_role("table", name="Present")).not_to_contain_text("J18")
    assert logged(published, "problem list") == [AWKWARD_ID, str(FIRST_ROW + NOTES - 1)]
    row.get_by_role("link", name="present").click()
    expect(page.get_by_role("status")).to_contain_text(f"{NOTES} notes match")
    page.go_back()
    page.get_by_role("row", name="N17.9").get_by_role("link", name="Physician").click()
    expect(page.locator(":focus")).to_have_text("Acute renal failure")


def test_a_pasted_note_outlasts_every_mishap_and_leaves_no_trace(visit, published):
    text = "Assessment:\nQuixotic </textarea> atrial fibrillation."
    page = visit("/msc/paste", "clinician")
    box, annotate = page.get_by_label("The text of the note"), page.get_by_role("button", name="Annotate")
    alert = page.get_by_role("alert")

    box.evaluate("(box, size) => { box.value = 'Quixotic\\n'.repeat(size / 9) }", MOST_REQUEST_BYTES)
    annotate.click()
    expect(alert).to_contain_text("msc annotate")
    assert box.evaluate("box => box.value.length") > MOST_REQUEST_BYTES - 9

    box.fill(text)
    # The server holds the models that it last used, so only a new version makes it ask the store.
    [(version,)] = published.query("SELECT DISTINCT sections_version FROM msc.notes")
    current = "UPDATE msc_data.current_models SET version = %s WHERE kind = 'sections'"
    published.query(current, "sections-builtin")
    published.minio.stop()
    try:
        annotate.click()
        expect(alert).to_contain_text("msc_store")
    finally:
        published.query(current, version)
        published.minio.start()

    page.context.clear_cookies()
    annotate.click()
    with page.context.expect_page() as opened:
        alert.get_by_role("link", name="Sign in again").click()
    tab = opened.value
    tab.locator("[name=username]").fill("clinician")
    tab.locator("[name=password]").fill(published.access.secrets["clinician"])
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("heading")).to_have_text("You are signed in")
    tab.close()

    annotate.click()
    page.get_by_role("button", name="Circulatory").click()
    expect(page.locator(".focused")).to_contain_text(text)
    page.keyboard.press("n")
    expect(page.locator("output")).to_have_text("1 of 1")
    page.get_by_role("link", name="Keywords").click()
    page.go_back()
    expect(page.locator(".focused")).to_contain_text(text)
    kept = page.evaluate("JSON.stringify([history.state, localStorage, sessionStorage, document.cookie])")
    for _ in range(2):
        page.go_back()
    expect(page.locator(".focused")).to_have_count(0)
    expect(box).to_have_value(text)

    logs = [path for path in published.home.path.rglob("*.log") if path.is_file()]
    assert logs
    assert not [path for path in logs if b"Quixotic" in path.read_bytes()]
    assert "Quixotic" not in kept
    assert not published.query("SELECT FROM msc_data.note_accesses")

    # What the history holds opens for nobody else.
    sealed = page.evaluate("history.state.restore")
    visit("/msc/paste", "admin")
    headers = {"Content-Type": "application/x-www-form-urlencoded", "Origin": published.access.airflow_url}
    assert page.request.post("/msc/paste", data=sealed, headers=headers).status == 410


def test_a_direct_link_on_a_phone_has_airflows_theme_and_a_way_out(visit):
    page = visit("/msc/")
    page.set_viewport_size({"width": 360, "height": 640})
    page.evaluate("localStorage.theme = 'dark'")
    pages = ["", f"patients/3/{PATIENT}", "keywords", "keywords/390-459", "paste", "access-log"]
    for path in [STAY, f"{STAY}/digest?focus=390-459", *(f"/msc/{each}" for each in pages)]:
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path

    page.goto(f"/msc/notes/{AWKWARD_ID}?focus=390-459")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    for link in page.locator(".top a").all():
        expect(link).to_be_in_viewport(ratio=1)
    topic = page.locator(".section").last.evaluate("section => getComputedStyle(section, '::before').content")
    assert "Assessment" in topic
    page.get_by_role("navigation", name="Sections").get_by_text("Family history").click()
    heading, bar = (page.locator(each).first.bounding_box() for each in (":target b", ".focus-bar"))
    assert 0 <= heading["y"] < bar["y"] - heading["height"]

    page.get_by_role("link", name="Sign out").click()
    expect(page.locator("[name=username]")).to_be_visible()
    # A form that is sent with no script, and no login.
    page.evaluate(
        "document.body.appendChild(Object.assign(document.createElement('form'), "
        "{method: 'post', action: '/msc/paste'})).submit()"
    )
    expect(page.get_by_role("heading")).to_have_text("Your login has ended")
    expect(page.locator(".notice")).to_have_css("border-left-width", "4px")
    page.get_by_role("link", name="Sign in").click()
    expect(page.locator("[name=username]")).to_be_visible()
