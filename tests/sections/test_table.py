import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from msc_lib.sections.classifier.training import shipped_cues
from msc_lib.sections.headers import normalize_header
from msc_lib.sections.table import HeaderTable, shipped_entries
from msc_lib.sections.topics import TOPIC_NAMES


@pytest.mark.parametrize(
    ("header", "normalized"),
    [("2. Assessment/Plan:", "assessment plan"), ("O2  SAT", "o2 sat"), ("Évaluation", "evaluation"), ("12:", "")],
)
def test_normalize_header(header, normalized):
    assert normalize_header(header) == normalized


@settings(derandomize=True)
@given(st.text())
def test_normalizing_twice_changes_nothing(text):
    assert normalize_header(normalize_header(text)) == normalize_header(text)


def test_every_entry_is_normalized_and_has_one_meaning():
    entries = dict(shipped_entries())
    assert [header for header, entry in shipped_entries() if entries[header] != entry] == []
    assert [header for header in HeaderTable.shipped().entries if normalize_header(header) != header] == []


def test_every_cue_is_normalized_and_names_our_topics():
    cues = shipped_cues()
    assert [cue for cue in cues if normalize_header(cue) != cue] == []
    assert {topic for topics in cues.values() for topic in topics} <= set(TOPIC_NAMES)


def test_the_table_settles_each_topic_and_no_other():
    table = HeaderTable.shipped()
    assert table.topics == TOPIC_NAMES
    assert {entry.certain_topic for entry in table.entries.values()} == {*TOPIC_NAMES, None}


def test_a_corrected_table_survives_storage():
    table = HeaderTable.shipped().corrected({"Sex": "demographics", "NEURO:": "assessment"})
    assert HeaderTable.from_json(table.to_json()) == table
    assert table.topics == (*TOPIC_NAMES, "demographics")
