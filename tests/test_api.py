"""`import msc_lib`, as a researcher uses it."""

import doctest
import itertools
import os
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import msc_lib
from msc_lib.annotator import Annotator, builtin_models
from msc_lib.stack.access import Access
from msc_lib.stack.home import Home
from msc_lib.store.model_folder import Lineage, write_model
from msc_lib.store.object_store import FolderStore
from msc_lib.text.batch import MAX_NOTE_CHARACTERS
from tests.docs.pages import ROOT
from tests.stack.harness import msc

pytestmark = pytest.mark.slow

HEART, LUNG = "😀\nPLAN:\nTreat the heart failure.", "Allergies:\nNone.\n\nAssessment:\nNo pneumonia. Has asthma."


@pytest.fixture(scope="module")
def nlp():
    return msc_lib.load()


@pytest.fixture
def home(tmp_path, monkeypatch):
    for name in ("MSC_RESULTS_URL", "AIRFLOW_HOME", "AIRFLOW_CONN_MSC_RESULTS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("MSC_HOME", str(tmp_path))
    return Home(tmp_path)


def test_the_manuals_examples_print_what_it_says():
    failed, attempted = doctest.testfile(str(ROOT / "docs" / "python.md"), module_relative=False, encoding="utf-8")
    assert attempted > failed == 0


def test_importing_loads_nothing_and_annotating_needs_no_training_library_or_service():
    script = """
import sys, msc_lib
assert not {"numpy", "pandas", "numba"} & set(sys.modules) and "load" in dir(msc_lib)
msc_lib.load()("Asthma.")._repr_html_()
assert not {"torch", "sklearn", "gensim", "airflow", "psycopg2", "minio"} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_note_prints_briefly_and_pickles(nlp):
    note = nlp(LUNG * 50)
    assert all(note.text[span.start : span.end] == span.text for span in note.segments + note.sections)
    assert max(len(repr(each)) for each in (note, *note.segments, *note.sections)) < 120
    assert pickle.loads(pickle.dumps(note)) == note


def test_pipe_keeps_the_order_and_a_place_for_each_missing_text(nlp):
    texts = [HEART, None, np.nan, LUNG, pd.NA, ""] * 5
    expected = [nlp(text) if isinstance(text, str) else msc_lib.Note("") for text in texts]
    assert list(nlp.pipe(iter(texts))) == [nlp(text) for text in texts] == expected
    assert list(nlp.pipe(HEART)) == [nlp(HEART)]


def test_pipe_reads_only_what_is_asked_for(nlp):
    count = itertools.count()
    notes = nlp.pipe(HEART for _ in count)
    assert next(count) == 0
    assert next(notes) == nlp(HEART)
    assert next(count) == 2


@pytest.mark.parametrize(
    "index",
    [pd.Index([2, 1, 0], name="row"), pd.Index(list("aab")), pd.MultiIndex.from_tuples([(1, "x"), (1, "y"), (0, "x")])],
    ids=["reversed", "duplicates", "multi"],
)
@pytest.mark.parametrize("spans", ["segments", "passages", "sections"])
def test_a_frame_has_each_notes_spans_under_its_label(nlp, index, spans):
    texts = pd.Series([HEART, None, LUNG], index)
    frame = getattr(nlp, spans)(texts, category=pd.Series(["Nursing", "ECG", None], index))
    notes = [nlp(HEART, "Nursing"), nlp(None), nlp(LUNG)]
    expected = [(label, *span) for label, note in zip(index, notes, strict=True) for span in getattr(note, spans)]
    assert [tuple(None if each is pd.NA else each for each in row) for row in frame.itertuples()] == expected != []
    assert frame.index.names == index.names
    assert getattr(nlp, spans)(texts[:0]).dtypes.equals(frame.dtypes)


def test_a_generators_rows_stand_under_their_positions(nlp):
    assert nlp.segments(text for text in [None, HEART] * 15).index.tolist() == list(range(1, 30, 2))


def test_categories_reach_their_own_notes(nlp, monkeypatch):
    given, annotate = [], Annotator.annotate
    monkeypatch.setattr(Annotator, "annotate", lambda *arguments: given.extend(arguments[-1]) or annotate(*arguments))
    texts = pd.Series([HEART, LUNG], [1, 0])
    for category in ("ECG", ["ECG", None], pd.Series(["zero", "one", "two"])):
        nlp.sections(texts, category)
    assert given == ["ECG", "ECG", "ECG", "", "one", "zero"]
    with pytest.raises(ValueError, match="fewer categories"):
        nlp.sections(texts, ["ECG"])


@pytest.mark.parametrize("texts", [[HEART, 7], HEART.encode(), pd.DataFrame({"text": [HEART]}), {"id": HEART}])
def test_what_is_not_text_is_refused(nlp, texts):
    for call in (nlp, nlp.segments):
        with pytest.raises(TypeError, match="Give"):
            call(texts)


def test_a_note_that_is_too_long_is_named_after_those_before_it(nlp):
    notes = nlp.pipe([HEART, HEART, "a" * (MAX_NOTE_CHARACTERS + 1)])
    assert [next(notes).text, next(notes).text] == [HEART, HEART]
    with pytest.raises(msc_lib.MscError, match="position 2 is longer than"):
        next(notes)


def test_a_folder_with_one_kind_of_model_gets_the_built_in_other(nlp, tmp_path):
    with pytest.raises(msc_lib.MscError, match="holds no model"):
        msc_lib.load(tmp_path)
    with pytest.raises(msc_lib.MscError, match="no folder"):
        msc_lib.load(str(tmp_path / "typo"))
    write_model(
        FolderStore(tmp_path), "sections", builtin_models()["sections"], Lineage("sections", {}, 0, 0, "", ""), []
    )
    assert msc_lib.load(tmp_path)(LUNG) == nlp(LUNG)


def test_a_missing_or_stopped_stack_is_an_error_and_leaves_the_environment(home, monkeypatch):
    with pytest.raises(msc_lib.MscError, match="msc_results is not set"):
        msc_lib.load("current")
    home.save(Access.generate())
    monkeypatch.setenv("PGHOST", "mine")
    for models in ("current", "colorer-1"):
        with pytest.raises(msc_lib.MscError, match="is stopped"):
            msc_lib.load(models)
    assert os.environ["PGHOST"] == "mine"
    assert "is stopped" in msc("annotate", "note.txt").stderr


@pytest.mark.parametrize("markup", ["<div>No fever</div><div>Asthma</div>", r"{\rtf1\ansi No fever\par Asthma}"])
def test_html_and_rtf_are_read_as_their_text(nlp, markup):
    note = nlp(markup)
    assert note.text == "No fever\nAsthma"
    assert nlp.segments([markup])["assertion"].tolist() == ["absent", "present"]
    assert nlp("Platelets <50, seen by <name>.").text == "Platelets <50, seen by <name>."
