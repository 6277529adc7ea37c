import html
import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from msc_lib.annotator import Annotations
from msc_lib.document import Note
from msc_lib.render.html import render_notes
from msc_lib.render.page import render_for_reading, render_page
from msc_lib.text.batch import TextBatch
from tests.render.examples import EVERY_LOOK, annotated_note, batch_of, marked, section


def stored_html(*notes):
    return render_notes(batch_of(notes)).to_pylist()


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


@pytest.mark.parametrize("render", [stored_html, page_html])
@settings(derandomize=True, deadline=None, max_examples=60)
@given(notes=st.lists(annotated_note(), min_size=1, max_size=3))
def test_any_note_comes_back_whole_with_each_segment_in_one_mark(render, notes):
    for note, fragment in zip(notes, render(*notes), strict=True):
        assert stripped(fragment) == note.text
        assert Nesting(fragment).marks == [each.text for each in note.segments]


def test_markup_in_a_note_stays_text():
    [fragment] = stored_html(marked("<script>&lt;[390-459 </mark>]"))
    assert "&lt;script&gt;&amp;lt;<mark" in fragment
    assert fragment.count("</mark>") == 1


@pytest.mark.parametrize("render", [stored_html, page_html, lambda note: [note._repr_html_()]])
def test_each_mark_tells_its_meaning_on_hover(render):
    [fragment] = render(marked(EVERY_LOOK))
    assert re.findall(r'title="(.*?)"', fragment) == [
        *("Circulatory, I50.9", "Circulatory, related", "Respiratory, J45, absent", "Circulatory, possible"),
        *("Symptoms, hypothetical", "Endocrine, family"),
    ]


def test_only_a_present_problem_is_filled_and_no_two_looks_are_alike():
    styles = re.findall(r'<mark [^>]*style="(.*?)#', *stored_html(marked(EVERY_LOOK)))
    assert ["background:none" in style for style in styles] == [False, *[True] * 5]
    assert len(set(styles)) == len(styles)


def test_a_notebook_gets_tags_and_topics_but_no_rule_that_could_restyle_it():
    fragment = marked("PLAN: <style> no [absent 460-519 asthma]", [section(0, 23, (0, 4), "<i>")])._repr_html_()
    assert stripped(fragment) == "<i>PLAN: <style> no asthmano RESP"
    assert set(re.findall(r"<(\w+)", fragment)) == {"div", "span", "b", "mark"}
    assert stripped(Note("")._repr_html_()) == ""


def test_each_kind_of_line_end_breaks_the_line_once():
    [fragment] = stored_html(marked("a\nb\r\nc\rd"))
    assert "a\nb&#13;\nc&#13;<br>d" in fragment
    assert [each.count("<br>") for each in stored_html(marked("a\r"), marked("\n[390-459 b\r]\n"))] == [1, 0]


def test_notes_with_no_model_or_no_text():
    texts = ["", "plain", "", "é…😀", ""]
    assert [stripped(each.as_py()) for each in render_notes(Annotations(TextBatch(texts), None, None))] == texts
    assert not len(render_notes(Annotations(TextBatch([]), None, None)))


def test_half_a_surrogate_pair_becomes_a_replacement_character():
    assert stripped(stored_html(marked("a\ud800b"))[0]) == "a\ufffdb"


def test_the_page_has_a_legend_and_escapes_ids_and_site_topics():
    note = marked("PLAN: [390-459 CHF]", [section(0, 9, (0, 4), topic='"><i>')])
    page = "".join(render_page([("<i>1", note), ("2", note)]))
    assert "Musculoskeletal" in page
    assert "<i>" not in page
    assert page.count("<b>PLAN</b>") == 2
    assert len(set(re.findall(r'id="(.*?)"', page))) == 2
