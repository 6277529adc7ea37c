import html
import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from msc_lib.annotator import Annotations
from msc_lib.render.html import render_notes
from msc_lib.render.page import render_page
from msc_lib.render.reading import render_for_reading
from msc_lib.text.batch import TextBatch
from tests.render.examples import annotated_note, batch_of, marked, section


def stored_html(annotations):
    return render_notes(annotations).to_pylist()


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


@pytest.mark.parametrize("render", [stored_html, render_for_reading])
@settings(derandomize=True, deadline=None, max_examples=60)
@given(notes=st.lists(annotated_note(), min_size=1, max_size=3))
def test_any_note_comes_back_whole_with_each_segment_in_one_mark(render, notes):
    for note, fragment in zip(notes, render(batch_of(notes)), strict=True):
        text, segments = note.batch.texts[0], note.coloring.segments
        assert stripped(fragment) == text
        assert Nesting(fragment).marks == [text[a:b] for a, b in zip(segments.start, segments.end, strict=True)]


def test_markup_in_a_note_stays_text():
    [fragment] = stored_html(marked("<script>&lt;[390-459 </mark>]"))
    assert "&lt;script&gt;&amp;lt;<mark" in fragment
    assert fragment.count("</mark>") == 1


def test_a_character_is_escaped_wherever_in_a_long_run_it_stands():
    texts = ["a" * before + odd + "b" * 70 for before in range(140) for odd in "<é"]
    bodies = [re.sub("</?div.*?>", "", each) for each in stored_html(Annotations(TextBatch(texts), None, None))]
    assert bodies == [html.escape(text) for text in texts]


def test_a_mark_names_its_chapter_and_its_negation():
    [fragment] = stored_html(marked("[390-459 CHF], no [no 460-519 asthma]"))
    assert re.findall(r'title="(.*?)"', fragment) == ["Circulatory", "Respiratory, negated"]


def test_each_kind_of_line_end_breaks_the_line_once():
    [fragment] = stored_html(marked("a\nb\r\nc\rd"))
    assert "a\nb&#13;\nc&#13;<br>d" in fragment


def test_notes_with_no_model_or_no_text():
    texts = ["", "plain", "", "é…😀", ""]
    assert [stripped(each) for each in stored_html(Annotations(TextBatch(texts), None, None))] == texts
    assert stored_html(Annotations(TextBatch([]), None, None)) == []


def test_half_a_surrogate_pair_becomes_a_replacement_character():
    assert stripped(stored_html(marked("a\ud800b"))[0]) == "a\ufffdb"


def test_the_page_has_a_legend_and_escapes_ids_and_site_topics():
    note = marked("PLAN: [390-459 CHF]", [section(0, 9, (0, 4), topic='"><i>')])
    page = "".join(render_page([(["<i>1"], note), (["2"], note)]))
    assert "Musculoskeletal" in page
    assert "<i>" not in page
    assert page.count("<b>PLAN</b>") == 2
    assert len(set(re.findall(r'id="(.*?)"', page))) == 2
