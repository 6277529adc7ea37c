"""The views and roles for BI tools, and their page in the manual."""

from contextlib import closing
from pathlib import Path

import psycopg2
import pytest

from benchmarks.results_speed import MANUAL, documented_queries
from msc_lib.results.migrations import migrate
from msc_lib.stack.access import RESULTS, SUPERUSER
from tests.viewer.samples import ADMISSION, AWKWARD, AWKWARD_ID

pytestmark = pytest.mark.airflow

WITH_TEXT = {"colored_notes", "note_nlp", "unknown_headers", "header_corrections", "term_corrections"}
WITH_TEXT |= {"forgotten_patients"}  # its reason is free text
COLUMNS = """SELECT relname, attname, format_type(atttypid, NULL), obj_description(c.oid),
                    col_description(c.oid, attnum)
             FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0
             WHERE relnamespace = 'msc'::regnamespace AND relkind IN ('r', 'v') ORDER BY relname, attnum"""


def query_as(stack, role, statement):
    """The rows, or None when the role is refused."""
    with (
        closing(psycopg2.connect(stack.access.database_url(SUPERUSER, RESULTS))) as session,
        session.cursor() as cursor,
    ):
        try:
            cursor.execute(f"SET ROLE {role}; {statement}")
        except psycopg2.errors.InsufficientPrivilege:
            return None
        return cursor.fetchall()


def test_one_role_reads_all_but_text_and_the_other_text_too(published):
    relations = {row[0] for row in published.query(COLUMNS)}
    for role, expected in [("msc_reader", relations - WITH_TEXT), ("msc_text_reader", relations)]:
        readable = {name for name in relations if query_as(published, role, f"TABLE msc.{name} LIMIT 1") is not None}
        assert readable == expected
        assert query_as(published, role, "TABLE msc_data.note_texts") is None
        assert query_as(published, role, "DELETE FROM msc.topics RETURNING topic") is None


def test_migrating_again_grants_neither_a_users_view_nor_what_was_revoked(published):
    published.query("CREATE VIEW msc.mine AS TABLE msc.colored_notes; REVOKE SELECT ON msc.keywords FROM msc_reader")
    try:
        migrate(published.connections)
        assert [query_as(published, "msc_reader", f"TABLE msc.{name}") for name in ("mine", "keywords")] == [None, None]
    finally:
        published.query("DROP VIEW msc.mine; GRANT SELECT ON msc.keywords TO msc_reader")


def test_the_documented_queries_and_those_of_earlier_manuals_give_rows(published):
    queries = documented_queries()
    assert len(queries) == MANUAL.read_text("utf-8").count("```sql")
    earlier = Path(__file__).with_name("earlier_queries.sql").read_text("utf-8").split(";")[:-1]
    for query in [*queries.values(), *earlier]:
        role = "msc_text_reader" if any(name in query for name in WITH_TEXT) else "msc_reader"
        assert query_as(published, role, query), query


@pytest.mark.parametrize(
    ("summary", "direct"),
    [
        (
            """SELECT category, chapter, segments, negated_segments
               FROM msc.chapter_share_by_category WHERE segments > 0""",
            """SELECT category, chapter, count(*), count(*) FILTER (WHERE negated)
               FROM msc.note_segments JOIN msc.notes USING (note_id) GROUP BY 1, 2""",
        ),
        (
            """SELECT stay_day, chapter, predicted_notes, all_notes
               FROM msc.chapter_share_by_stay_day WHERE note_share > 0""",
            """WITH dated AS (SELECT note_id, 1 + note_date - min(note_date) OVER (PARTITION BY hadm_id) AS day
                              FROM msc.notes WHERE hadm_id IS NOT NULL AND note_date IS NOT NULL)
               SELECT day, chapter, count(*), (SELECT count(*) FROM dated other WHERE other.day = dated.day)
               FROM dated JOIN msc.note_chapters USING (note_id) GROUP BY 1, 2""",
        ),
        (
            "SELECT topic, chapter, segments FROM msc.chapter_by_topic",
            "SELECT topic, chapter, count(*) FROM msc.note_segments GROUP BY 1, 2",
        ),
        (
            "SELECT hadm_id, chapter, billed FROM msc.admission_chapters WHERE found",
            "SELECT DISTINCT hadm_id, chapter, billed FROM msc.note_chapters WHERE hadm_id IS NOT NULL",
        ),
    ],
    ids=["category", "stay_day", "topic", "admission"],
)
def test_a_ready_view_agrees_with_the_rows_that_it_sums(published, summary, direct):
    assert sorted(published.query(summary)) == sorted(published.query(direct)) != []


def test_neither_a_denial_nor_the_family_history_supports_a_chapter(published):
    rows = published.query(
        "SELECT chapter, segments > 0, billed FROM msc.admission_chapters WHERE hadm_id = %s", ADMISSION
    )
    diabetes, heart, pneumonia, unmentioned, kidney = "240-279", "390-459", "460-519", "520-579", "580-629"
    assert {(diabetes, True, False), (heart, True, True), (pneumonia, True, False), (unmentioned, False, True)} <= set(
        rows
    )
    uncoded = {
        row[0] for row in published.query("SELECT chapter FROM msc.uncoded_chapters WHERE hadm_id = %s", ADMISSION)
    }
    assert uncoded & {diabetes, heart, pneumonia, unmentioned, kidney} == {kidney}


def test_note_nlp_has_omops_columns_and_exact_offsets(published):
    assert " ".join(row[1] for row in published.query(COLUMNS) if row[0] == "note_nlp") == (
        "note_nlp_id note_id section_concept_id snippet offset lexical_variant note_nlp_concept_id "
        "note_nlp_source_concept_id nlp_system nlp_date nlp_datetime term_exists term_temporal term_modifiers"
    )
    rows = published.query(
        'SELECT "offset"::int, lexical_variant, snippet, term_exists FROM msc.note_nlp WHERE note_id = %s', AWKWARD_ID
    )
    assert all(AWKWARD.startswith(term, offset) and term in snippet for offset, term, snippet, _ in rows)
    assert ("pneumonia", "N") in {(term, exists) for _, term, _, exists in rows}
    assert published.query("SELECT count(*) - count(DISTINCT note_nlp_id) FROM msc.note_nlp") == [(0,)]
