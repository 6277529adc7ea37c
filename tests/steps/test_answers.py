"""The views about diagnoses, and the manual's statements on them, over a few notes that the built-in models read."""

import os
import re
import subprocess

import pytest

from benchmarks.results_speed import documented_queries
from msc_lib.results.migrations import migrate
from msc_lib.results.site import set_viewer_url
from msc_lib.sources.loading import load_samples
from msc_lib.stack.programs import program
from tests.docs.pages import ROOT
from tests.pipeline import Site

pytestmark = pytest.mark.services

# The note's id, its patient, its admission, its day, and its text.
NOTES = [
    (1, 1, 10, 1, "He has heart failure. He reports dyspnea and nausea. No pneumonia. His mother had a stroke."),
    (2, 1, 10, 3, "Discharge Diagnosis:\nAcute systolic heart failure\nHyponatremia\n\nPlan:\nReturn if fever."),
    (3, 1, 11, 9, "He has gout and heart failure. Possible pneumonia. No heart failure today."),
    (4, 2, None, 2, "She has asthma. She denies heart failure."),
    (5, 2, None, 5, "Asthma is stable on albuterol."),
]
BILLING = {10: ["42821", "4019"]}


@pytest.fixture
def site(connections, source_owner_url):
    load_samples(source_owner_url, 1)
    migrate(connections)
    site = Site(connections, source_owner_url)
    site.source("TRUNCATE mimiciii.noteevents, mimiciii.diagnoses_icd")
    return site


def publish(site, notes=(), billing=None, **values):
    for note in notes:
        site.source(
            """INSERT INTO mimiciii.noteevents (row_id, subject_id, hadm_id, chartdate, text, category)
               VALUES (%s, %s, %s, date '2150-01-01' - 1 + %s, %s, 'Discharge summary')""",
            *note,
        )
    for admission, codes in (billing or {}).items():
        site.source("DELETE FROM mimiciii.diagnoses_icd WHERE hadm_id = %s", admission)
        site.source("INSERT INTO mimiciii.diagnoses_icd (hadm_id, icd9_code) SELECT %s, unnest(%s)", admission, codes)
    return site.run("msc_annotate", confirm_removal=True, **values)


def documented(words):
    [query] = [query for title, query in documented_queries().items() if words in title]
    return query


def worklist(site):
    return [row[:3] for row in site.query(documented("worklist"))]


def test_problems_by_patient_and_admission_and_the_worklist(site):
    set_viewer_url(site.connections, "http://viewer/")
    publish(site, NOTES, BILLING)

    assert site.query(documented("Who has heart failure")) == [("1",)]
    assert site.query(
        """SELECT patient_id, title, code, present_mentions, absent_mentions, to_char(first_date, 'FMDD'),
                  to_char(last_date, 'FMDD'), note_id
           FROM msc.patient_problems WHERE icd_category IN ('I50', 'J45', 'J18', 'I63', 'R50') ORDER BY 1"""
    ) == [("1", "Heart failure", "I50.21", 3, 1, "1", "9", "2"), ("2", "Asthma", "J45.909", 2, 0, "2", "5", "5")]
    assert site.query(
        """SELECT encounter_id, icd_category, concat(present_mentions, absent_mentions, possible_mentions,
                  hypothetical_mentions, family_mentions), billed, billed_code, explained_by
           FROM msc.admission_problems ORDER BY 1, 2"""
    ) == [
        ("10", "E87", "10000", False, None, None),
        ("10", "I50", "20000", True, "428.21", None),
        ("10", "I63", "00001", False, None, None),
        ("10", "J18", "01000", False, None, None),
        ("10", "R06", "10000", False, None, "428.21"),
        ("10", "R11", "10000", False, None, None),
        ("10", "R50", "00010", False, None, None),
        ("11", "I50", "11000", None, None, None),
        ("11", "J18", "00100", None, None, None),
        ("11", "M10", "10000", None, None, None),
    ]
    assert worklist(site) == [("10", "E87.1", "Hypo-osmolality and hyponatremia"), ("10", "R11.0", "Nausea")]
    assert site.query(
        """SELECT substr(text, start_offset + 1, end_offset - start_offset), viewer_url
           FROM msc.uncoded_problems JOIN msc.colored_notes USING (note_id) WHERE code = 'E87.1'"""
    ) == [("Hyponatremia", "http://viewer/notes/2?at=50#match")]

    # The coder bills it. The chapters of the admission stay as they were, and no note changes.
    publish(site, billing={10: ["42821", "4019", "2724"]})
    assert "Also changed: billing" in publish(site, billing={10: ["42821", "4019", "2761"]})["outcome"]
    assert worklist(site) == [("10", "R11.0", "Nausea")]

    # An upgrade with other rules reaches billing that has not changed.
    site.query("UPDATE msc_data.billed_codes SET results_version = 'old'; UPDATE msc_data.billing SET covers = '{}'")
    assert "up to date" in publish(site)["outcome"]
    assert worklist(site) == [("10", "R11.0", "Nausea")]


def test_a_problem_takes_its_most_specific_code(site):
    publish(site, [(1, 1, 10, 1, "History:\nShe has CKD 3b.\n\nAssessment:\nChronic kidney disease.")])
    assert site.query("SELECT code, present_mentions FROM msc.patient_problems") == [("N18.32", 2)]


def test_merged_problems_equal_rebuilt_ones_and_each_run_keeps_its_own_figures(site):
    publish(site, NOTES[:2] + NOTES[3:], BILLING)
    site.source("DELETE FROM mimiciii.noteevents WHERE row_id = 2")  # it held the best evidence
    site.source("UPDATE mimiciii.noteevents SET subject_id = 3 WHERE row_id = 5")
    drifted = (6, 4, 12, 1, "Plan:\nRest.\n\nZorblat Findings:\nNothing of note.")
    publish(site, [NOTES[2], drifted], {12: ["486", "I10"]})
    merged = site.published()

    assert site.query("SELECT code, note_id FROM msc.patient_problems WHERE icd_category = 'I50'") == [("I50.9", "3")]
    assert site.undisturbed() == merged

    publish(site, force=True, kept_publications=1)
    assert site.value("SELECT count(DISTINCT generation) FROM msc_data.problem_counts") == 1
    assert site.query(
        """SELECT all_notes, notes, problems_per_note, unknown_header_share, codes, unplaced_code_share
           FROM msc.run_drift ORDER BY published_at LIMIT 2"""
    ) == [(True, 4, 7 / 4, 0, 2, 0), (False, 3, 1, 0.5, 2, 0.5)]


def test_the_worklist_leads_with_stated_diagnoses_and_leaves_out_stray_words(site):
    note = """History of Present Illness:
She has a headache, gout and asthma. A cyst was seen. The esophagus was entered. There was a perforation.

Description of Procedure:
The bowel was adherent, and there was a hip dislocation.

Discharge Diagnosis:
Hypothyroidism"""
    publish(site, [(1, 1, 10, 1, note), (2, 1, 10, 2, "No gout.")], {10: ["4019"]})
    assert [code[:3] for _, code, _ in worklist(site)] == ["E03", "J45", "M10", "R51"]
    weak = site.query("SELECT icd_category FROM msc.admission_problems WHERE priority < 0.25")
    assert {category for (category,) in weak} >= {"K22", "R22", "S73"}


def test_a_site_with_no_encounters_and_no_billing_has_patient_problems(site):
    publish(site, NOTES[3:])
    assert site.query("SELECT patient_id, icd_category FROM msc.patient_problems") == [("2", "J45")]
    assert site.query("SELECT FROM msc.admission_problems UNION ALL SELECT FROM msc.uncoded_problems") == []


def test_the_charlson_index(site):
    cases = {  # what the note says and its points; what was billed and its points
        1: ("He has a sprained ankle.", 0, ["8450"], 0),
        2: ("Lung cancer with liver metastases.", 6, ["1629", "1977"], 6),
        3: ("She has cancer.", 2, ["1991"], 6),
        4: ("Diabetes. Diabetic retinopathy. COPD. Asthma.", 3, ["25000", "25050", "496", "49390"], 3),
        5: ("Cirrhosis with portal hypertension.", 3, ["5715"], 1),
        6: ("Coronary artery disease. No heart failure. Her father has dementia.", 0, ["41401", "412", "40493"], 4),
        7: ("Chronic kidney disease. AIDS. Basal cell carcinoma of the skin.", 8, [], None),
    }
    notes = [(number, number, number, 1, case[0]) for number, case in cases.items()]
    publish(site, notes, {number: case[2] for number, case in cases.items() if case[2]})
    assert site.query(documented("Charlson")) == [("1", 0, 0)]
    of_everyone = re.sub("WHERE a.patient_id.*", "", documented("Charlson"))
    assert sorted(site.query(of_everyone)) == [(str(n), case[1], case[3]) for n, case in cases.items()]

    # No prefix is mistyped. These are in Quan's lists, but only in the WHO's ICD-10, an older ICD-9-CM or a range.
    unknown = """SELECT prefix FROM msc.charlson_codes
                 EXCEPT SELECT left(code, size) FROM msc.icd_codes, generate_series(3, 6) size ORDER BY 1"""
    assert " ".join(prefix for (prefix,) in site.query(unknown)) == (
        "043 044 166 167 168 169 177 178 425.6 B21 B22 B24 C97 E10.7 E11.7 E12 E12.2 E12.3 E12.4 E12.5 E12.7 E13.7 E14 "
        "E14.2 E14.3 E14.4 E14.5 E14.7 F00 F05.1 I64 I79.2 I85.9 I98.2 J46 Z49.1 Z49.2"
    )


# The columns, types and keys that OHDSI defines for CDM 5.4. The last three tables have only those that the load reads.
CDM = """
CREATE SCHEMA cdm;
CREATE TABLE cdm.concept (
    concept_id integer PRIMARY KEY, vocabulary_id varchar(20) NOT NULL, concept_code varchar(50) NOT NULL);
CREATE TABLE cdm.concept_relationship (
    concept_id_1 integer NOT NULL, concept_id_2 integer NOT NULL, relationship_id varchar(20) NOT NULL,
    invalid_reason varchar(1));
CREATE TABLE cdm.note (note_id integer PRIMARY KEY);
CREATE TABLE cdm.note_nlp (
    note_nlp_id integer PRIMARY KEY, note_id integer NOT NULL, section_concept_id integer REFERENCES cdm.concept,
    snippet varchar(250), "offset" varchar(50), lexical_variant varchar(250) NOT NULL,
    note_nlp_concept_id integer REFERENCES cdm.concept, note_nlp_source_concept_id integer REFERENCES cdm.concept,
    nlp_system varchar(250), nlp_date date NOT NULL, nlp_datetime timestamp, term_exists varchar(1),
    term_temporal varchar(50), term_modifiers varchar(2000));

INSERT INTO cdm.note VALUES (1), (2), (3), (5);
INSERT INTO cdm.concept VALUES
    (0, 'None', 'No matching concept'), (1, 'LOINC', '11535-2'), (2, 'ICD10CM', 'I50.21'), (3, 'ICD10', 'I50.21'),
    (4, 'ICD10CM', 'E87.1'), (5, 'ICD10CM', 'J18.9'), (21, 'SNOMED', 'a'), (22, 'SNOMED', 'b'), (41, 'SNOMED', 'c'),
    (42, 'SNOMED', 'd');
INSERT INTO cdm.concept_relationship VALUES
    (2, 21, 'Maps to', NULL), (2, 22, 'Maps to', 'D'), (2, 3, 'Is a', NULL), (4, 41, 'Maps to', NULL),
    (4, 42, 'Maps to', NULL);
INSERT INTO cdm.note_nlp (note_nlp_id, note_id, lexical_variant, nlp_date) VALUES (2, 1, 'of another system', now());
"""
LOADED = """SELECT note_id, lexical_variant, section_concept_id, note_nlp_source_concept_id, note_nlp_concept_id,
                   term_exists, substring(term_modifiers, 'negation.*(?=;kind)')
            FROM cdm.note_nlp ORDER BY note_id, "offset"::integer, note_nlp_concept_id"""


def test_note_nlp_loads_into_a_cdm_in_this_database_or_another(site, servers):
    publish(site, NOTES)
    statement, copying = re.findall(r"```p?sql\n(.*?)```", (ROOT / "docs" / "omop.md").read_text("utf-8"), re.S)
    site.query(CDM)
    site.query(statement)
    site.query(statement)

    def modifiers(negation="false", subject="patient", conditional="false", doubt="false"):
        return f"negation={negation};subject={subject};conditional={conditional};rule_out={doubt};uncertain={doubt}"

    rows = site.query(LOADED)
    assert set(rows) >= {
        (1, "of another system", None, None, None, None, None),
        (1, "pneumonia", 0, 5, 0, "N", modifiers(negation="true")),
        (1, "stroke", 0, 0, 0, "N", modifiers(subject="family")),
        (2, "Acute systolic heart failure", 1, 2, 21, "Y", modifiers()),
        (2, "Hyponatremia", 1, 4, 41, "Y", modifiers()),
        (2, "Hyponatremia", 1, 4, 42, "Y", modifiers()),
        (2, "fever", 0, 0, 0, "N", modifiers(conditional="true")),
        (3, "pneumonia", 0, 5, 0, "N", modifiers(doubt="true")),
    }
    problems = site.value("SELECT count(*) FROM msc.note_segments WHERE kind = 'problem' AND note_id <> '4'")
    assert (len(rows), site.value("SELECT max(note_nlp_id) FROM cdm.note_nlp")) == (problems + 2, problems + 3)

    site.source(CDM)
    subprocess.run(
        [program(servers.home, "psql"), "-X", site.source_owner_url],
        input=copying + statement.replace("msc.note_nlp", "mentions"),
        env=os.environ
        | {"RESULTS": site.results_url, "PATH": f"{program(servers.home, 'psql').parent}:{os.environ['PATH']}"},
        text=True,
        check=True,
    )
    assert site.source(LOADED) == rows
