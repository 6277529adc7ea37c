"""What holds for any text, of the whole annotator."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from msc_lib.document import notes_of
from msc_lib.render.jsonl import render_lines
from msc_lib.render.page import render_for_reading
from tests.inputs.any_text import TEXTS
from tests.inputs.presets import HEART, check_note

pytestmark = pytest.mark.slow


def results(annotator, texts):
    annotations = annotator.annotate(texts, [""] * len(texts))
    records = map(json.loads, render_lines([""] * len(texts), annotations))
    return [
        record | {"html": html}
        for record, html in zip(records, map(render_for_reading, notes_of(annotations)), strict=True)
    ]


def test_both_models_find_something_in_these_texts(annotator):
    [result] = results(annotator, [f"😀\nPLAN:\n{HEART}\nAllergies:\n"])
    assert {segment["chapter"] for segment in result["segments"]} == {"390-459"}
    assert [section["topic"] for section in result["sections"]] == ["plan", "allergies"]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(TEXTS, min_size=1, max_size=3))
def test_offsets_slice_segments_do_not_overlap_sections_cover_and_the_html_is_the_note(annotator, texts):
    for text, result in zip(texts, results(annotator, texts), strict=True):
        segments = [(each["start"], each["end"]) for each in result["segments"]]
        sections = [(each["start"], each["end"], each["parent"]) for each in result["sections"]]
        check_note(text, result["html"], segments, sections)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(TEXTS, min_size=2, max_size=5))
def test_neither_the_batch_nor_its_order_changes_a_result(annotator, texts):
    alone = [results(annotator, [text])[0] for text in texts]
    assert results(annotator, texts) == alone == results(annotator, texts[::-1])[::-1]


@settings(derandomize=True, deadline=None, max_examples=80)
@given(TEXTS)
def test_line_ends_change_only_the_offsets(annotator, text):
    def sliced(line_end):
        saved = text.replace("\r", "").replace("\n", line_end)
        [result] = results(annotator, [saved])
        offsets = ("start", "end", "header_start", "header_end")
        return result["chapters"], [
            span | {name: saved[: span[name]].replace(line_end, "\n") for name in offsets if span.get(name) is not None}
            for span in result["segments"] + result["sections"]
        ]

    assert sliced("\n") == sliced("\r\n") == sliced("\r")
