"""How a segment's kind, code and assertion reach the tables, and what is counted as a finding."""

import re
from dataclasses import replace

import numpy as np
import pytest

from msc_lib.annotator import Annotator
from msc_lib.assertion.values import ASSERTIONS
from msc_lib.coloring.result import KINDS, NoteCodes, Segments
from msc_lib.icd.chapters import CHAPTER_RANGES

pytestmark = pytest.mark.services

MENTIONS = {
    "cardiomyopathy": ("problem", "present", "I42.9"),
    "furosemide": ("related", "present", None),
    "angina": ("problem", "absent", "I20.9"),
    "pericarditis": ("problem", "possible", "I31.9"),
    "bradycardia": ("problem", "hypothetical", "R00.1"),
    "stroke": ("problem", "family", "I63.9"),
}


@pytest.fixture
def known_segments(monkeypatch):
    """Colors each word of MENTIONS as listed, so that the test holds whatever the models learn."""
    annotate, words = Annotator.annotate, list(MENTIONS)
    codes = [code for *_, code in MENTIONS.values() if code]

    def annotate_as_listed(self, texts, *arguments):
        annotations = annotate(self, texts, *arguments)
        found = [(note, *each.span(), each[0]) for note, text in enumerate(texts) for each in re.finditer(r"\w+", text)]
        note, start, end, word = zip(*found, strict=True)
        kind, assertion, code = zip(*map(MENTIONS.get, word), strict=True)
        segments = Segments(
            *(np.array(column, np.int32) for column in (note, start, end)),
            chapter=np.full(len(note), CHAPTER_RANGES.index("390-459"), np.int8),
            score=np.ones(len(note), np.float32),
            kind=np.array([KINDS.index(each) for each in kind], np.int8),
            assertion=np.array([ASSERTIONS.index(each) for each in assertion], np.int8),
            code=np.array([codes.index(each) if each else -1 for each in code], np.int32),
            codes=codes,
            term=np.array([words.index(each) for each in word], np.int32),
            terms=words,
        )
        notes = np.arange(len(texts), dtype=np.int32)
        billed = NoteCodes(notes, np.ones_like(notes), np.full(len(notes), 0.75, np.float32), ["I10", "425.4"], [10, 9])
        return replace(annotations, coloring=replace(annotations.coloring, segments=segments, codes=billed))

    monkeypatch.setattr(Annotator, "annotate", annotate_as_listed)


def test_every_mention_is_stored_and_only_present_problems_are_counted(site, known_segments):
    site.source("UPDATE mimiciii.noteevents SET text = %s", " ".join(MENTIONS))
    site.source("UPDATE mimiciii.diagnoses_icd SET icd9_code = '486'")
    site.install("colorer")
    site.install("sections")
    notes = site.run("msc_annotate")["written"]

    assert set(site.query("SELECT kind, assertion, code, icd_category, negated FROM msc.note_segments")) == {
        (kind, assertion, code, code and code[:3], assertion == "absent") for kind, assertion, code in MENTIONS.values()
    }
    assert site.query("SELECT code, icd_version, probability FROM msc.note_codes") == [("425.4", 9, 0.75)] * notes
    assert site.query("SELECT word, kind FROM msc.keywords ORDER BY 1") == [
        ("cardiomyopathy", "problem"),
        ("furosemide", "related"),
    ]
    [(word, modifiers)] = site.query(
        "SELECT DISTINCT lexical_variant, substring(term_modifiers, 'kind.*') FROM msc.note_nlp WHERE term_exists = 'Y'"
    )
    assert (word, modifiers) == ("cardiomyopathy", "kind=problem;assertion=present;code=I42.9")
    for view in ("chapter_share_by_category", "chapter_by_topic"):
        assert site.query(f"SELECT sum(segments), sum(supporting_segments) FROM msc.{view}") == [(6 * notes, notes)]
    admitted = site.value("SELECT count(hadm_id) FROM msc.notes")
    assert site.value("SELECT sum(supporting_segments) FROM msc.admission_chapters") == admitted
    assert 0 < site.value("SELECT sum(supporting_segments) FROM msc.uncoded_chapters") <= admitted


@pytest.mark.parametrize("removal", ["TRUNCATE", "DROP TABLE"])
def test_a_site_with_no_billing_is_annotated(site, removal):
    site.source(f"{removal} mimiciii.diagnoses_icd")
    site.install("colorer")
    assert site.run("msc_annotate")["written"] > 0
    assert site.run("msc_annotate")["written"] == 0
    assert site.query("SELECT DISTINCT billed FROM msc.note_chapters") == [(None,)]
