"""The manual's examples give the results that it shows, and the example notebook runs."""

import doctest
import re
import sys

import nbformat
import pytest
from nbclient import NotebookClient

import msc_lib
from msc_lib.icd.chapters import CHAPTERS
from tests.docs.pages import ROOT, table

NAME_OF_CHAPTER = {chapter.range: chapter.name for chapter in CHAPTERS}


@pytest.fixture(scope="module")
def nlp():
    return msc_lib.load()


def test_the_vocabularys_table(nlp):
    for text, *shown in table("docs/vocabulary.md", "Text"):
        found = [[each.text, each.kind, each.code or "", NAME_OF_CHAPTER[each.chapter]] for each in nlp(text).segments]
        assert (found or [["none", "", "", ""]]) == [shown]


def test_the_table_of_assertions(nlp):
    for assertion, _, examples in table("docs/assertion.md", "Assertion"):
        for example in re.findall(r"`(.+?)`", examples):
            assert [f"`{each.assertion}`" for each in nlp(example).segments] == [assertion], example


def test_how_assertions_are_decided():
    failed, attempted = doctest.testfile(str(ROOT / "docs/assertion.md"), module_relative=False, encoding="utf-8")
    assert attempted
    assert not failed


def test_the_table_of_passages(nlp):
    for sentence, chapters in table("docs/passages.md", "Sentence"):
        assert (", ".join(NAME_OF_CHAPTER[each.chapter] for each in nlp(sentence).passages) or "none") == chapters


@pytest.mark.slow
def test_the_notebook_is_stored_without_outputs_and_finds_what_it_says(tmp_path, monkeypatch):
    notebook = nbformat.read(ROOT / "examples/annotate_a_column.ipynb", as_version=4)
    cells = {cell.id: cell for cell in notebook.cells if cell.cell_type == "code"}
    assert not any(cell.outputs or cell.execution_count for cell in cells.values())

    monkeypatch.setenv("JUPYTER_PATH", f"{sys.prefix}/share/jupyter")  # ahead of any kernel in the developer's home
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()

    shown = {name: cell.outputs[-1].data for name, cell in cells.items() if cell.outputs}
    assert "<mark" in shown["one-note"]["text/html"]
    assert shown["by-words"]["text/plain"] == "['A', 'B', 'C']"
    assert shown["by-findings"]["text/plain"] == "['A', 'D']"
    assert "ejection fraction" in shown["passages"]["text/html"]
