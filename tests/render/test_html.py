import html
import re
from dataclasses import replace
from html.parser import HTMLParser

import pyarrow as pa
import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st
from psycopg2.sql import Identifier

from msc_lib.document import Note
from msc_lib.postgres.database import results_database
from msc_lib.render.page import render_for_reading, render_page
from msc_lib.results.migrations import migrate
from msc_lib.results.rows import result_rows
from tests.render.examples import EVERY_LOOK, annotated_note, batch_of, marked, note_of, section, segment


@pytest.fixture
def stored_html(connections):
    """What colored_notes draws in SQL from the rows of these notes."""
    migrate(connections)

    def stored_html(*notes):
        columns = dict.fromkeys(["source", "patient_id", "encounter_id", "category", "note_date", "note_time"], "1")
        columns |= {"text_hash": "00"}
        source = [{"note_id": f"{at}", "text": note.text, **columns} for at, note in enumerate(notes)]
        notes = [replace(note, sections=note.sections or [section(0, len(note.text))]) for note in notes]
        rows = result_rows(pa.RecordBatch.from_pylist(source), batch_of(notes), set())
        with results_database(connections).transaction() as transaction:
            for table in ("note_texts", "note_sections", "segment_spans", "segment_labels"):
                transaction.run(
                    f"""DROP TABLE IF EXISTS {table}_1;
                        CREATE TABLE {table}_1 PARTITION OF msc_data.{table} (generation DEFAULT 1) FOR VALUES IN (1)"""
                )
                transaction.insert_table(Identifier(f"{table}_1"), rows[table])
            return [row.html for row in transaction.rows("SELECT html FROM msc_data.note_html ORDER BY note_id")]

    return stored_html


def page_html(*notes):
    return [render_for_reading(note) for note in notes]


def stripped(fragment):
    return html.unescape(re.sub(r"<[^>]*>", "", fragment))


class Nesting(HTMLParser):
    """Fails on a tag that closes out of turn, and gathers the text of each mark."""

    def __init__(self, fragment):
        super().__init__()
        self.open, self.marks = [], []
        self.feed(fragment)
        assert not self.open

    def handle_starttag(self, tag, attrs):
        self.open += [tag] * (tag != "br")
        self.marks += [""] * (tag == "mark")

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        if "mark" in self.open:
            self.marks[-1] += data


@pytest.fixture(params=[pytest.param("stored", marks=pytest.mark.services), "page"])
def render(request):
    return request.getfixturevalue("stored_html") if request.param == "stored" else page_html


@settings(derandomize=True, deadline=None, max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(notes=st.lists(annotated_note(), min_size=1, max_size=3))
def test_any_note_comes_back_whole_with_each_segment_in_one_mark(render, notes):
    assume(not any("\0" in note.text for note in notes))  # PostgreSQL's text has none
    for note, fragment in zip(notes, render(*notes), strict=True):
        assert stripped(fragment) == note.text
        assert Nesting(fragment).marks == [each.text for each in note.segments]


def test_markup_stays_text_each_line_end_breaks_once_and_each_mark_tells_its_meaning(render):
    [fragment] = render(marked("<script>&lt;[390-459 </mark>]"))
    assert "&lt;script&gt;&amp;lt;<mark" in fragment
    assert fragment.count("</mark>") == 1

    assert "a\nb&#13;\nc&#13;<br>d" in render(marked("a\nb\r\nc\rd"))[0]
    assert [each.count("<br>") for each in render(marked("a\r"), marked("\n[390-459 b\r]\n"))] == [1, 0]

    for fragment in (*render(marked(EVERY_LOOK)), marked(EVERY_LOOK)._repr_html_()):
        assert re.findall(r'title="(.*?)"', fragment) == [
            *("Circulatory, I50.9", "Circulatory, related", "Respiratory, J45, absent", "Circulatory, possible"),
            *("Symptoms, hypothetical", "Endocrine, family"),
        ]


@pytest.mark.services
@pytest.mark.timeout(120)
def test_sql_draws_a_long_note_in_linear_time(stored_html):
    unit, count = "é😀 gout.", 2**17  # the text ends where one of its pieces does
    segments = [segment(at + 3, at + 7, "240-279", "present", None) for at in range(0, len(unit) * count, len(unit))]
    [fragment] = stored_html(note_of(unit * count, segments, [section(0, len(unit) * count, (0, 2))]))
    assert stripped(fragment) == unit * count
    assert (fragment.count(">gout</mark>"), re.findall("<b>(.*?)</b>", fragment)) == (count, ["é😀"])


def test_only_a_present_problem_is_filled_and_no_two_looks_are_alike():
    styles = re.findall(r'<mark [^>]*style="(.*?)#', marked(EVERY_LOOK)._repr_html_())
    assert ["background:none" in style for style in styles] == [False, *[True] * 5]
    assert len(set(styles)) == len(styles)


def test_a_notebook_gets_tags_and_topics_but_no_rule_that_could_restyle_it():
    fragment = marked("PLAN: <style> no [absent 460-519 asthma]", [section(0, 23, (0, 4), "<i>")])._repr_html_()
    assert stripped(fragment) == "<i>PLAN: <style> no asthmano RESP"
    assert set(re.findall(r"<(\w+)", fragment)) == {"div", "span", "b", "mark"}
    assert stripped(Note("")._repr_html_()) == ""


def test_half_a_surrogate_pair_becomes_a_replacement_character():
    assert stripped(page_html(marked("a\ud800b"))[0]) == "a\ufffdb"


def test_the_page_has_a_legend_and_escapes_ids_and_site_topics():
    note = marked("PLAN: [390-459 CHF]", [section(0, 9, (0, 4), topic='"><i>')])
    page = "".join(render_page([("<i>1", note), ("2", note)]))
    assert "Musculoskeletal" in page
    assert "<i>" not in page
    assert page.count("<b>PLAN</b>") == 2
    assert len(set(re.findall(r'id="(.*?)"', page))) == 2
