"""Every page, used in Chromium against the real Airflow."""

import re

import pytest
from playwright.sync_api import expect

from msc_lib.icd.chapters import CHAPTER_RANGES, CHAPTERS
from msc_lib.viewer.blind import shuffled_chapters
from tests.stack.harness import until
from tests.viewer.samples import ADMISSION, AWKWARD, AWKWARD_ID, PATIENT

pytestmark = pytest.mark.airflow
expect.set_options(timeout=30_000)

# The lowest contrast of any text on the page, against the nearest background behind it.
LOWEST_CONTRAST = """() => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
  const pixel = (color) => {
    pen.clearRect(0, 0, 1, 1);
    pen.fillStyle = color;
    pen.fillRect(0, 0, 1, 1);
    return [...pen.getImageData(0, 0, 1, 1).data].map((value) => value / 255);
  };
  const light = (color) => {
    const [r, g, b] = pixel(color).map((v) => (v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (node) => {
    const color = getComputedStyle(node).backgroundColor;
    return pixel(color)[3] ? color : behind(node.parentElement);
  };
  const nodes = [...document.querySelectorAll("body *")].filter((node) => node.matches(".tag") || node.textContent);
  const ratios = nodes.map((node) => light(getComputedStyle(node).color) / light(behind(node)));
  return Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)));
}"""


def test_from_airflows_navigation_to_a_note_and_a_dag_triggered_from_its_form(log_in, published):
    page = log_in("/", "admin")
    page.get_by_role("link", name="Notes").click()
    viewer = page.frame_locator("iframe")
    viewer.get_by_label("Note id").fill(AWKWARD_ID)
    viewer.get_by_role("button", name="Search").click()
    viewer.get_by_role("link", name=AWKWARD_ID).click()
    expect(viewer.locator(".note")).to_contain_text("Congestive heart failure")
    expect(viewer.get_by_role("link", name="Sign out")).to_be_hidden()

    viewer.get_by_role("link", name="Circulatory").click()
    expect(viewer.locator("output")).to_contain_text("passages")
    page.reload()
    expect(viewer.get_by_role("button", name="Next")).to_be_visible()
    page.keyboard.press("n")
    expect(viewer.locator("output")).to_contain_text("1 of")

    # Airflow's frame may open no tab by itself.
    viewer.get_by_role("link", name="Paste a note").click()
    viewer.get_by_label("The text of the note").fill("Has asthma.")
    cookies = page.context.cookies()
    page.context.clear_cookies()
    viewer.get_by_role("button", name="Annotate").click()
    with page.context.expect_page() as tab:
        viewer.get_by_role("link", name="Sign in again").click()
    expect(tab.value.locator("[name=username]")).to_be_visible()
    tab.value.close()
    page.context.add_cookies(cookies)
    viewer.get_by_role("button", name="Annotate").click()
    expect(viewer.locator("mark")).to_have_text("asthma")

    earlier = len(published.runs("msc_annotate"))
    page.goto("/dags/msc_annotate")
    page.get_by_test_id("trigger-dag-button").click()
    page.locator("[name=element_shard_notes]").fill("4321")
    page.get_by_test_id("trigger-dag-submit").click()
    [run] = until(lambda: published.runs("msc_annotate")[earlier:], 60)
    run.succeed()
    [(parameters,)] = published.query("SELECT parameters FROM msc.runs WHERE airflow_run_id = %s", run.run_id)
    assert '"shard_notes": 4321' in parameters


def test_a_link_leads_through_the_login_to_the_note_as_it_was_written(log_in, published):
    [(link,)] = published.query("SELECT viewer_url FROM msc.notes WHERE note_id = %s", AWKWARD_ID)
    page = log_in(link, "clinician")
    assert page.locator(".note").text_content() == AWKWARD
    counts = page.get_by_role("navigation", name="Chapters").locator(".count").all_text_contents()
    assert sum(int(count or 0) for count in counts) == page.locator("mark.present").count() > 0
    expect(page.locator("mark.absent")).to_have_text("pneumonia")

    page.get_by_role("navigation", name="Sections").get_by_text("Family history").click()
    expect(page.locator(":target")).to_contain_text("Mother had")


def test_a_user_without_the_permission_gets_model_reports_only(visit):
    page = visit(f"/msc/notes/{AWKWARD_ID}", "viewer")
    expect(page.get_by_role("heading")).to_have_text("Not allowed")
    page.get_by_role("link", name="model reports").click()
    plots = {
        "colorer": ["Loss during training", "by note category", "F1 by chapter", "before and after balancing"],
        "sections": ["F1 by topic", "Section confusions"],
    }
    for kind, titles in plots.items():
        page.locator(".notice").get_by_role("link", name=kind).click()
        expect(page.locator(".badge")).to_have_text("Current")
        for title in titles:
            expect(page.get_by_role("img", name=title)).to_be_visible()
        page.go_back()


def test_blind_review(visit, published):
    [(version,)] = published.query("SELECT DISTINCT colorer_version FROM msc.notes")
    page = visit("/msc/review", "clinician")
    page.get_by_role("link", name="Start the review").click()
    expect(page.locator("article")).to_have_count(40)
    assert published.query(
        "SELECT split, count(*) FROM msc_data.note_accesses JOIN msc.notes USING (note_id) GROUP BY split"
    ) == [("test", 40)]
    tags = " ".join(re.findall("<.*?>", page.get_by_role("region", name="Notes").inner_html()))
    assert not [each for each in CHAPTERS if each.name in tags or each.range in tags]

    order = shuffled_chapters("clinician", version)
    [(word,)] = published.query("SELECT word FROM msc.keywords WHERE chapter = '390-459' AND rank = 1")
    expect(page.locator(".words").nth(order.index(CHAPTER_RANGES.index("390-459")))).to_contain_text(word)
    for box, chapter in zip(page.get_by_role("combobox").all(), order, strict=True):
        box.select_option(CHAPTER_RANGES[chapter] if chapter < 10 else "generic")
    page.get_by_role("button", name="Send my answers").click()
    expect(page.get_by_role("row", name="Mean")).to_contain_text("58.8%")
    expect(page.get_by_role("row", name="Median")).to_contain_text("100.0%")
    assert published.query("SELECT version, reader, count(*) FROM msc.blind_reviews GROUP BY 1, 2") == [
        (version, "clinician", 17)
    ]


def test_the_access_log_shows_who_opened_a_note(visit, client_of):
    client_of("clinician").get(f"/msc/admissions/3/{ADMISSION}").raise_for_status()
    page = visit("/msc/access-log")
    page.get_by_label("Note id").fill(AWKWARD_ID)
    page.get_by_label("User").fill("Clinician")
    page.get_by_role("button", name="Filter").click()
    expect(page.locator("tbody tr")).to_have_text([re.compile(f"clinician{AWKWARD_ID}Admission")])


def test_text_keeps_aa_contrast_in_light_and_dark(visit):
    page = visit("/msc/keywords")
    paths = ["keywords", f"?patient={PATIENT}", f"notes/{AWKWARD_ID}?focus=390-459", "review/questions", "models"]
    for path in (*paths, f"patients/3/{PATIENT}", f"admissions/3/{ADMISSION}/digest?focus=390-459"):
        page.goto(f"/msc/{path}")
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            assert page.evaluate(LOWEST_CONTRAST) >= 4.5, (path, scheme)
