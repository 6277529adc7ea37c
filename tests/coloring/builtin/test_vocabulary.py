import os
from collections import defaultdict
from itertools import chain

import numpy as np
import pytest
import simple_icd_10_cm

from msc_lib.coloring.builtin import dictionary
from msc_lib.coloring.builtin.wordings import Wordings, expand, read_combinations
from msc_lib.coloring.result import PROBLEM
from msc_lib.sections.topics import TOPIC_NAMES


def test_a_pattern_stands_for_all_its_choices():
    assert sorted(expand("[acute] (kidney|renal [tubular]) injury")) == [
        f"{acute}{organ} injury" for acute in ("acute ", "") for organ in ("kidney", "renal", "renal tubular")
    ]


def test_every_code_is_a_current_diagnosis_and_every_problem_has_a_chapter():
    built = dictionary.load_dictionary()
    assert [code for code in built.codes if not simple_icd_10_cm.is_valid_item(code) or code[0] >= "V"] == []
    assert (built.tables.chapter[built.tables.kind >= 0] >= 0).all()


def test_a_complication_gives_a_current_code_of_the_same_category():
    for disease, table in read_combinations()[1].items():
        assert disease in dictionary.load_dictionary().codes
        assert all(simple_icd_10_cm.is_valid_item(each) for each in [*table, *table.values()] if not each.isalpha())
        assert {code[:3] for code in table.values()} == {disease[:3]}


def test_no_wording_is_listed_under_two_categories():
    categories = defaultdict(set)
    for wording, meaning in chain(Wordings().written(), Wordings().guesses()):
        if meaning.kind == PROBLEM:
            categories[wording].add(meaning.code[:3])
    assert {wording: each for wording, each in categories.items() if len(each) > 1} == {}


def test_senses_name_real_topics():
    topics = {topic for sense in chain(*Wordings().senses().values()) for topic in sense.cues.get("topics", ())}
    assert topics
    assert topics <= set(TOPIC_NAMES)


@pytest.mark.slow
def test_a_damaged_cache_is_built_again_to_the_same_tables_and_old_ones_go(tmp_path, monkeypatch):
    usual = dictionary.load_dictionary()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    path = dictionary.cache_file()
    path.parent.mkdir()
    for age in range(10):
        path.with_name(f"vocabulary-{age}.safetensors").touch()
        os.utime(path.with_name(f"vocabulary-{age}.safetensors"), (0, 100 - age))
    path.write_bytes(b"cut short")
    for loaded in (dictionary.load_dictionary.__wrapped__() for _ in ("built", "read")):
        assert (loaded.terms, loaded.symbols) == (usual.terms, usual.symbols)
        for table, expected in zip(loaded.tables, usual.tables, strict=True):
            np.testing.assert_array_equal(table, expected)
    assert path.stat().st_size > 1_000_000
    assert {each.stem for each in path.parent.iterdir()} == {path.stem, "vocabulary-0", "vocabulary-1", "vocabulary-2"}
