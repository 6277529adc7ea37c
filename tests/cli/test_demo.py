import pytest

from msc_lib.cli.demo import SAMPLE_NOTES

pytestmark = [pytest.mark.airflow, pytest.mark.slow]


def test_the_demo_runs_the_three_dags_and_shows_what_they_published(stack):
    stack.reset()
    result = stack.msc("demo", COLUMNS="200")
    assert result.returncode == 0, result.stdout + result.stderr
    assert "success      msc_train_colorer.promote" in result.stdout
    assert "success      msc_train_sections.register" in result.stdout
    ((notes, colored, sectioned),) = stack.query(
        "SELECT count(*), count(colorer_version), count(sections_version) FROM msc.notes"
    )
    assert notes == colored == sectioned > 0.9 * SAMPLE_NOTES
    first = "SELECT DISTINCT ON (chapter) word FROM msc.keywords WHERE kind = 'problem' ORDER BY chapter, rank"
    keywords = [word for (word,) in stack.query(first)]
    assert len(keywords) >= 10
    assert all(word in result.stdout.partition("Top keywords")[2] for word in keywords)
    for shown in ("\nNote ", "notes are synthetic", stack.access.viewer_url, stack.access.secrets["admin"]):
        assert shown in result.stdout
    assert stack.client.dag("msc_train_colorer")["scheduling_state"] != "active"


def test_the_demo_refuses_a_source_of_the_users(stack):
    path, connection = "/api/v2/connections/msc_source", {"connection_id": "msc_source", "conn_type": "postgres"}
    runs = len(stack.runs("msc_train_colorer"))
    stack.client.send("PATCH", path, json=connection | {"schema": "own_mimic"})
    try:
        result = stack.msc("demo")
    finally:
        stack.client.send("PATCH", path, json=connection | {"schema": "source"})
    assert (result.returncode, len(stack.runs("msc_train_colorer"))) == (1, runs)
    assert "msc_source points outside" in result.stderr
