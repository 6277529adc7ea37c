"""The shared stack with sample notes published, and ways to visit it."""

import shutil
from contextlib import ExitStack, closing

import psycopg2
import pytest
from playwright.sync_api import sync_playwright

from msc_lib.sources.loading import load_samples
from msc_lib.stack.airflow_client import AirflowClient
from msc_lib.steps.local import run_pipeline
from tests.stack.harness import Harness
from tests.viewer import samples


@pytest.fixture(scope="package")
def publication(servers):
    stack = Harness(servers)
    stack.up()
    stack.reset()
    load_samples(stack.access.source_owner_url(), 1500)
    with closing(psycopg2.connect(stack.access.source_owner_url())) as source, source, source.cursor() as cursor:
        samples.add_long_stay(cursor)
    for dag_id in ("msc_train_colorer", "msc_train_sections"):
        run_pipeline(stack.connections, dag_id)
    # On synthetic notes a trained model may only equal the built-in one, and the pages should have reports to show.
    for (version,) in stack.query("SELECT version FROM msc.model_versions WHERE state = 'rejected'"):
        run_pipeline(stack.connections, "msc_promote", action="approve", version=version, reason="A test.")
    run_pipeline(stack.connections, "msc_annotate")
    return stack


@pytest.fixture
def published(publication):
    """Tests may add corrections, reviews and log entries. They undo any other change."""
    publication.query(
        "TRUNCATE msc.header_corrections, msc.term_corrections, msc_data.review_answers, msc_data.note_accesses"
    )
    return publication


@pytest.fixture
def client_of(published):
    """An HTTP client with a user's bearer token."""
    with ExitStack() as clients:
        yield lambda user: clients.enter_context(closing(AirflowClient(published.access, user).http))


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        # With no Chromium on the PATH, Playwright uses the one that `playwright install chromium` fetched.
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(published, browser):
    """Fails if a page of ours errs, breaks its own policy or calls out."""
    problems = []
    address = published.access.airflow_url
    page = browser.new_page(base_url=address, viewport={"width": 1400, "height": 900})
    page.on("request", lambda sent: address in sent.url or problems.append(sent.url))
    page.on("pageerror", lambda error: "/msc/" in page.url and problems.append(error))
    page.on("console", lambda message: "Content Security Policy" in message.text and problems.append(message.text))
    yield page
    page.close()
    assert not problems


@pytest.fixture
def log_in(published, page):
    """Opens a path, and fills in the login form that Airflow then shows."""

    def log_in(path, user):
        page.goto(path)
        page.locator("[name=username]").fill(user)
        page.locator("[name=password]").fill(published.access.secrets[user])
        page.keyboard.press("Enter")
        page.wait_for_url(lambda url: "/auth/" not in url)
        return page

    return log_in


@pytest.fixture
def visit(published, page):
    """Opens a path with the cookie of a login, sparing the seconds that the form takes to load."""

    def visit(path, user="admin"):
        login = page.request.post("/auth/token", data={"username": user, "password": published.access.secrets[user]})
        cookie = {"name": "_token", "value": login.json()["access_token"], "url": published.access.airflow_url}
        page.context.add_cookies([cookie])
        page.goto(path)
        return page

    return visit
