import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from msc_lib.errors import MscError
from msc_lib.models.files import Model
from msc_lib.sections.classifier.linear import header_features
from msc_lib.sections.headers import LONGEST_HEADER, normalize_header
from msc_lib.sections.params import SectionParams
from msc_lib.sections.result import ABSENT
from msc_lib.sections.serving import FORMAT, open_labeler
from msc_lib.text.batch import TextBatch
from tests.sections.marked_notes import LAYOUTS, plain
from tests.sections.trained import default_model

LINES = [line + "\n" for _, marked in LAYOUTS.values() for line in plain(marked).split("\n")]
SCRAPS = [*":-#*[]_.,()/1a\t\n\r \u0301İ", "\n\n", ": ", "[**", "**]", "PLAN", "Neuro", "Family history", "Exam"]
NOTES = st.lists(st.sampled_from(LINES) | st.sampled_from(SCRAPS) | st.text(max_size=5), max_size=40).map("".join)


def rows_of(sections, note):
    columns = (sections.start, sections.end, sections.header_start, sections.header_end, sections.parent)
    rows = np.column_stack([*columns, sections.topic, sections.score.view(np.int32)])
    return rows[sections.note == note].tolist()


def topics_of(labeler, text, category=""):
    sections = labeler.label(TextBatch([text]), [category])
    return [(sections.topics[topic], text[start:end]) for start, end, *_, topic, _ in rows_of(sections, 0)]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(NOTES)
def test_sections_cover_any_note_and_nest(labeler, text):
    sections = labeler.label(TextBatch([text]), [""])
    rows = rows_of(sections, 0)
    assert "".join(text[start:end] for start, end, _, _, parent, *_ in rows if parent == ABSENT) == text
    ends = {}
    for index, (start, end, header_start, header_end, parent, *_) in enumerate(rows):
        assert ends.get(parent, 0) <= start < end
        ends[parent] = end
        if parent != ABSENT:
            assert parent < index
            assert rows[parent][3] <= start < end <= rows[parent][1]
        if header_start != ABSENT:
            assert start <= header_start < header_end <= min(end, header_start + LONGEST_HEADER + 1)
            header = sections.headers[sections.header[index]]
            assert header == normalize_header(text[header_start:header_end])
            assert sections.known_header[index] == (header in labeler.lexicon.headers)
    assert ((sections.score >= 0) & (sections.score <= 1)).all()


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(NOTES, max_size=5))
def test_a_note_does_not_depend_on_its_batch(labeler, texts):
    together = labeler.label(TextBatch(texts), [""] * len(texts))
    for index, text in enumerate(texts):
        assert rows_of(together, index) == rows_of(labeler.label(TextBatch([text]), [""]), 0)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(NOTES)
def test_line_ends_change_nothing(labeler, text):
    text = text.replace("\r", "")
    for line_end in ("\r\n", "\r"):
        found = topics_of(labeler, text.replace("\n", line_end))
        assert [(topic, words.replace(line_end, "\n")) for topic, words in found] == topics_of(labeler, text)


def test_a_placeholder_is_no_part_of_a_header_in_any_batch(labeler):
    texts = [f"Course at {place} today: she was intubated." for place in ("[**Hospital1 18**]", "[**Location**]")]
    together, alone = labeler.label(TextBatch(texts), ["", ""]), labeler.label(TextBatch(texts[1:]), [""])
    assert together.headers == alone.headers == ["course at today"]
    assert rows_of(together, 1) == rows_of(alone, 0)


def test_text_with_no_header_gets_the_topic_of_its_content(labeler):
    text = "Married, lives with his wife. Smokes one pack a day and drinks alcohol socially."
    assert topics_of(labeler, text) == [("social_history", text)]


def test_text_that_says_nothing_is_other(labeler):
    assert topics_of(labeler, "zxq vrk\n\nPlan: rest") == [("other", "zxq vrk\n\n"), ("plan", "Plan: rest")]


def test_a_topic_raised_within_a_paragraph_ends_with_it(labeler):
    text = "HISTORY: A cough.  Family history: asthma.\n\nThe cough is worse at night."
    assert topics_of(labeler, text)[1] == ("family_history", "Family history: asthma.\n\n")


@pytest.mark.timeout(60)  # quadratic time would take hours
@pytest.mark.parametrize(
    "unit", ["a", "A ", "a b:", "Plan: ", " ", "[**", "x. ", "-", "1. ", "\n", "A\n", "Zq:\n", "Plan \n"]
)
def test_a_huge_repetitive_note_is_covered(labeler, unit):
    text = unit * (1_000_000 // len(unit))
    sections = labeler.label(TextBatch([text]), [""])
    assert (sections.end - sections.start)[sections.parent == ABSENT].sum() == len(text)


def test_a_model_of_a_later_format_is_refused():
    model = default_model()
    with pytest.raises(MscError, match="Upgrade"):
        open_labeler(replace(model, config=model.config | {"format": FORMAT + 1}))


def test_a_parameter_of_the_other_preset_is_refused():
    assert SectionParams(preset="paper", folds=3).folds == 3
    with pytest.raises(MscError, match="only the preset paper"):
        SectionParams(folds=3)


def test_the_first_word_is_a_feature_of_its_own():
    def word_buckets(header):
        return set(header_features([header]).buckets[0, :5].tolist())  # three words, the first and the last

    assert word_buckets("past family history") != word_buckets("family past history")
    assert word_buckets("a b c") & word_buckets("d b e") == word_buckets("a b c") & word_buckets("d e b")


def test_a_model_of_format_1_scores_headers_as_its_release_did():
    folder = Path(__file__).parents[1] / "releases/format-1/models/sections-20270102-97717813"
    labeler = open_labeler(Model.from_files({path.name: path.read_bytes() for path in folder.iterdir()}))
    scores = labeler.classifier.header_scores(["family cancer histories", "discharge drug list"])
    assert scores.max(axis=1).tolist() == pytest.approx([1.38, -0.201], abs=2e-3)


def test_serving_imports_no_training_library():
    code = (
        "import sys, msc_lib.sections.serving; print({'torch', 'sklearn', 'pandas', 'scipy.sparse'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
