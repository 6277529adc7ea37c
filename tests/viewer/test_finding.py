"""The search and the problem list, on the real PostgreSQL."""

import re
import subprocess
from pathlib import Path

import pytest

from msc_lib.results.migrations import migrate
from msc_lib.sources.loading import load_files, load_samples
from msc_lib.stack.programs import program
from msc_lib.viewer import finding
from msc_lib.viewer.finding import Filters, find_notes
from msc_lib.viewer.names import names
from msc_lib.viewer.note_view import view_note
from msc_lib.viewer.problem_list import list_problems
from msc_lib.viewer.results import open_results
from tests.pipeline import Site

pytestmark = pytest.mark.services

PATIENT = 99_000_001
# By note id. The later the id, the earlier the date.
NOTES = {
    901: "She has T2DM and acute on chronic diastolic heart failure.",
    902: "Admitted with aspiration pneumonia. On Lasix for CHF.",
    903: "Type 1 diabetes. No pneumonia. Mother had heart failure.",
    904: "Diabetes insipidus and pulmonary hypertension. Possible PNA.",
    905: "Paroxysmal atrial fibrillation and HTN. Has left knee pain and adenocarcinoma of the colon.",
    906: "Atrial flutter. Dementia. Has right knee pain and Parkinson's disease.",
    907: "Ventilator-associated pneumonia. Has zebrosis. Has leukemia.",
}
SEARCHES = [
    ("type 2 diabetes", {}, [901]),
    ("t2dm", {}, [901]),
    ("diabetes", {}, [903, 901]),
    ("heart failure", {}, [902, 901]),
    ("congestive heart failure", {}, [902, 901]),
    ("diastolic heart failure", {}, [901]),
    ("heart failure", {"assertion": "family"}, [903]),
    ("pneumonia", {}, [907, 902]),
    ("PNA", {}, [907, 902]),
    ("pneumonia", {"assertion": "absent"}, [903]),
    ("pneumonia", {"assertion": "any"}, [907, 904, 903, 902]),
    ("pneumonia", {"chapter": "390-459"}, []),
    ("pneumonia and CHF", {}, [902]),
    ("afib", {}, [905]),
    ("hypertension", {}, [905]),
    ("pulmonary hypertension", {}, [904]),
    ("anxiety", {}, []),  # which the title of dementia's code denies
    ("knee pain", {}, [906, 905]),
    ("pain in the left knee", {}, [905]),
    ("parkinson s disease", {}, [906]),
    ("cancer", {}, [907, 905]),
    ("colon cancer", {}, [905]),
    ("adenocarcinoma", {}, [905]),  # its code is that of any cancer
    ("I50", {}, [902, 901]),
    ("i503", {}, [901]),
    ('"heart failure"', {}, [901]),
    ("LASIX", {}, [902]),
    ("zebrosis", {}, [907]),
    ("gout", {}, [907]),  # the site's correction of zebrosis
    ("100% '; --", {}, []),
]


@pytest.fixture
def site(connections, source_owner_url):
    return Site(connections, source_owner_url)


@pytest.fixture
def search(site, monkeypatch):
    def search(keyword, page_size=10_000, **filters):
        monkeypatch.setattr(finding, "PAGE_SIZE", page_size)
        with open_results(site.connections) as results:
            return find_notes(results, Filters(**filters), keyword)

    return search


def ids(found):
    return [int(note.note_id) for note in found.notes]


def test_a_problem_is_found_under_any_name_and_listed_once(site, search, monkeypatch):
    migrate(site.connections)
    load_samples(site.source_owner_url, 20)
    site.source("TRUNCATE mimiciii.noteevents")
    for row_id, text in NOTES.items():
        site.source(
            """INSERT INTO mimiciii.noteevents (row_id, subject_id, chartdate, category, text)
               VALUES (%s, %s, date '2150-01-01' - %s, 'Physician', %s)""",
            *(row_id, PATIENT, row_id, text),
        )
    site.query("INSERT INTO msc.term_corrections (wording, code) VALUES ('zebrosis', 'M10.9')")
    site.run("msc_annotate")

    for keyword, filters, by_date in SEARCHES:
        assert ids(search(keyword, patient=str(PATIENT), **filters)) == by_date, keyword
        found = search(keyword, **filters)
        assert (ids(found), found.count, found.is_exact) == (sorted(by_date), len(by_date), True), keyword
    assert [row.start_offset for row in search("heart failure").matches["902"]] == [NOTES[902].index("CHF")]
    assert search("no pneumonia").reading.left_out == ["no"]
    assert ids(search(None, 3, patient=str(PATIENT), page=2)) == [904, 903, 902]

    # A problem with more mentions than are counted is still listed whole.
    monkeypatch.setattr(finding, "MOST_COUNTED", 2)
    first, second = (search("pneumonia", 3, assertion="any", after=after) for after in ("", "904"))
    assert (ids(first), first.has_more, ids(second), second.has_more) == ([902, 903, 904], True, [907], False)
    assert (first.count, first.is_exact) == (4, False)
    assert search("pneumonia", assertion="any", count_all=True).count == 4

    with open_results(site.connections) as results:
        problems = {
            each.family: each
            for each in list_problems(results.rows("problem_mentions", note_ids=["903", "902", "901"]))
        }
    heart = problems["I50"]
    assert (heart.codes, heart.mentions, heart.best.note_id) == (
        ["I50.33", "I50.9"],
        {"present": 2, "family": 1},
        "901",
    )
    assert problems["J18"].assertion == "absent"


def test_the_first_releases_results_are_searched_by_their_terms(site, search, servers):
    dump = Path(__file__).parents[1] / "releases" / "format-1" / "results.dump"
    restore = [program(servers.home, "pg_restore"), "--no-owner", "--no-acl", "--dbname", site.results_url]
    subprocess.run([*restore, dump], check=True)
    migrate(site.connections)
    stored = site.query(
        """SELECT term, array_agg(DISTINCT note_id::int) FROM msc_data.note_segments NATURAL JOIN msc_data.publication
           WHERE term <> '' AND NOT negated AND topic <> 'family_history' GROUP BY term"""
    )
    assert len(stored) > 20
    for term, note_ids in stored:
        assert set(ids(search(term))) >= set(note_ids), term

    with_failure = {each for term, note_ids in stored if "heart failure" in term for each in note_ids}
    assert set(ids(search("CHF"))) >= with_failure != set()
    assert ids(search("I50"))
    with open_results(site.connections) as results:
        note_ids = [str(min(with_failure))]
        assert view_note(*results.read_notes(note_ids), "390-459").stops > 0
        assert list_problems(results.rows("problem_mentions", note_ids=note_ids))


# What a reader takes for each problem among the colored words.
COLORED_AS = {
    "pneumonia": r"pneumonia\b|\bPNA\b",
    "heart failure": r"heart failure|\bCHF\b",
    "type 2 diabetes": r"type (2|II) diabet|diabet.* type (2|II)\b|T2DM|NIDDM",
    "atrial fibrillation": r"atrial fib|\ba-?fib",
    "hypertension": r"^(essential )?hypertension$|\bHTN\b|high blood pressure",
    "myocardial infarction": r"myocardial infarct|\bN?STEMI\b|heart attack",
    "chronic kidney disease": r"chronic (kidney|renal) (disease|failure|insuff)|\bCKD\b|\bESRD\b|end.stage renal",
    "COPD": r"\bCOPD\b|chronic obstructive",
    "stroke": r"\bstrokes?$|\bCVA\b|cerebrovascular accident",
    "anemia": r"anemi[ac]",
    "cancer": r"\bcancer|carcinoma$|lymphoma|leukemia",
    "shortness of breath": r"short(ness)? of breath|dyspnea",
}


def test_real_notes_are_found_by_their_colored_text(site, search, corpora):
    migrate(site.connections)
    load_files(site.source_owner_url, [corpora / "mtsamples" / "train" / "NOTEEVENTS.csv.gz"])
    site.run("msc_annotate")
    colored = site.query(
        """SELECT note_id::int, substr(text, start_offset + 1, end_offset - start_offset)
           FROM msc.note_segments JOIN msc.colored_notes USING (note_id)
           WHERE kind = 'problem' AND assertion = 'present' ORDER BY note_id, start_offset"""
    )
    for keyword, pattern in COLORED_AS.items():
        expected = {note_id for note_id, text in colored if re.search(pattern, text, re.I)}
        found = set(ids(search(keyword)))
        assert found >= expected != set(), keyword
        assert len(found) <= 2 * len(expected) or keyword == "type 2 diabetes", keyword  # "diabetes" is type 2
    # What is colored can be typed into the search, but for a part of a name: the "foot" of "foot and leg pain".
    sample = colored[::20]
    missed = [text for note_id, text in sample if not search(text, note=str(note_id)).count]
    assert len(missed) <= len(sample) / 50, missed


def test_a_learned_term_gets_its_apostrophe_back():
    terms = ["parkinson s disease", "protein s deficiency", "fracture s p fall"]
    assert [names().with_apostrophes(each) for each in terms] == ["parkinson's disease", *terms[1:]]
