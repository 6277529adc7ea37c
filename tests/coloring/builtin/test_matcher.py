"""A note marks what must be found as `[words|CODE]`, or `[words|related]`. All else must stay uncolored."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from msc_lib.annotator import Annotator, builtin_models
from msc_lib.coloring.result import PROBLEM
from msc_lib.icd.chapters import CHAPTERS

MARK = re.compile(r"\[([^]|]+)\|([^]]+)]")
CASES = {
    "each problem by itself": [
        "[Hypertension|I10], [coronary artery disease|I25.10], [atrial fibrillation|I48.91].",
        "hx [a-fib|I48.91], [T2DM|E11.9], [HLD|E78.5], [osa|G47.33]",
        "[Headache|R51.9], [migraine|G43.909].",
    ],
    "any word order": [
        "[Pain in the left knee|M25.562] and [right knee pain|M25.561].",
        "He has [failure of the kidneys|N19].",
        "[Diabetes mellitus, type 2|E11.9].",
        "Seen for [heart\nfailure|I50.9] again.",
        "An old [infarction in the territory of the right middle cerebral artery|I63.511].",
    ],
    "inflections and spellings": [
        "[Pulmonary emboli|I26.99], two [UTIs|N39.0] and [anaemia|D64.9].",
        "She has [shingles|B02.9], and a shingle fell off her roof.",
        "[Parkinson's disease|G20.A1] or [Parkinson disease|G20.A1].",
    ],
    "a name from ICD itself": ["Known [alkaptonuria|E70.29]."],
    "short forms by context": [
        "A [saddle PE|I26.92].",
        "PE: unremarkable.",
        "He has [AIDS|B20], and buys travel aids.",
        "HE BUYS TRAVEL AIDS.",
        "She has [MS|G35] and takes [methotrexate|related].",
        "MS Contin at night.",
        "Her daughter Tia saw the [TIA|G45.9].",
    ],
    "a site from the words around": [
        "The [meniscus|related] is intact. He has less [pain|M25.569] now.",
        "He has less [pain|R52] now.",
        "Risks of [infection|T81.40] were explained.",
    ],
    "no site, and so no organ in the code": [
        "There was some [necrosis|R68.89], a [stenosis|R68.89] and a [cyst|R22.9].",
        "It drained [pus|B99.9].",
        "A [squamous cell carcinoma|C80.1] was found.",
    ],
    "an organ in the wording": [
        "Known [biliary lithiasis|K80.20] and [intestinal angina|K55.1].",
        "[Obstruction of the cystic duct|K82.0].",
        "The baby has [failure to thrive|R62.51].",
        "[Septic arthritis of the knee|M00.9].",
        "[Pain in the right hypochondrium|R10.11].",
    ],
    "a problem's word in another use": [
        "It was blocked with 1% lidocaine.",
        "It eases in decubitus. The vesicular murmur is normal. We checked for an air leak.",
        "He has functional impotence, and takes hypotensive medication.",
        "It grew [Propionibacterium acnes|A49.8].",
    ],
    "a disease with its complication": [
        "[Alcoholic cirrhosis|K70.31] with [ascites|R18.8].",
        "[DM2|E11.40] with [neuropathy|G62.9], [T1DM|E10.319] c/b [retinopathy|H35.00].",
        "[Type 1 diabetes|E10.40] with [neuropathy|G62.9].",
        "[EtOH cirrhosis|K70.31], complicated by [portal hypertension|K76.6] and large [ascites|R18.8].",
        "[Esophageal varices|I85.01] w/ [bleeding|R58]. [Diverticulosis|K57.91] with [GI bleed|K92.2].",
        "[COPD|J44.1] with acute exacerbation. [Mild persistent asthma|J45.31] with a flare.",
    ],
    "a complication that is denied, in doubt or apart": [
        "[Alcoholic cirrhosis|K70.30] with no [ascites|R18.8]. [DM2|E11.9] without [neuropathy|G62.9].",
        "[DM2|E11.9] with possible [neuropathy|G62.9]. [DM2|E11.9], [neuropathy|G62.9].",
        "[DM2|E11.9] with [obesity|E66.9]. [Neuropathy|G62.9].",
        "[Asthma|J45.909] with [gout flare|M10.9].",
        "[Asthma|J45.909] with",
    ],
    "a code that claims no more than the words": [
        "Hx of [gestational diabetes|O24.4]. It showed [varices|I85.0].",
        "He was [unconscious|R40.4], and then in a [coma|R40.20].",
        "The [trigone|related] has a [papillary carcinoma|C67.9].",
        "It was a [papillary carcinoma|C80.1].",
        "An [ulcer inside the cheek|K12.1].",
        "We sent blood, urine, and more. We sent urine, blood.",
        "Go on until the bone is met. One [brain|related] [met|C79.31].",
    ],
    "shared words": [
        "Ongoing [back|M54.9] and [neck pain|M54.2].",
        "No [mediastinal or hilar adenopathy|R59.0].",
        "Denies [weight loss|R63.4]/[gain|R63.5].",
        "[Pain in the knee|M25.569] or the [hip|M25.559].",
    ],
    "a preposition turns the order round": ["It is secondary to [hypertension|I10]."],
    "plurals of short forms": ["Rare [PACs|I49.1] and [PVCs|I49.3].", "Closed with PDS."],
    "a slip of one letter": ["Has [pnuemothorax|J93.9] and [cellulitits|L03.90]."],
    "people": ["Dr. Parkinson and Mrs Burns called.", "Ms. Doe called."],
    "a phrase that holds a problem": ["The stroke volume is normal.", "History of present illness"],
    "related terms": ["[Metoprolol|related] before the [echocardiogram|related] of the [mitral valve|related]."],
}


@pytest.fixture(scope="module")
def annotator():
    return Annotator.from_models(builtin_models())


def segments_of(annotator, *texts):
    return annotator.annotate(texts, [""] * len(texts)).coloring.segments


@pytest.mark.parametrize("marked", [pytest.param(each, id=kind) for kind, notes in CASES.items() for each in notes])
def test_what_is_found(annotator, marked):
    text = MARK.sub(r"\1", marked)
    found = segments_of(annotator, text)
    labels = [
        found.codes[code] if kind == PROBLEM else "related" for kind, code in zip(found.kind, found.code, strict=True)
    ]
    words = [text[start:end] for start, end in zip(found.start, found.end, strict=True)]
    assert list(zip(words, labels, strict=True)) == MARK.findall(marked)


@pytest.mark.parametrize(("text", "chapter"), [("TIA", "Circulatory"), ("gout", "Endocrine"), ("cough", "Symptoms")])
def test_a_problem_has_its_chapter_in_icd9(annotator, text, chapter):
    assert [CHAPTERS[each].name for each in segments_of(annotator, text).chapter] == [chapter]


@pytest.mark.parametrize(
    ("text", "score"),
    [
        ("pneumonia", 0.95),
        ("He has pain. It is needed every four hours.", 0.95),  # the site leaves the category as it was
        ("alkaptonuria", 0.9),
        ("He takes heparin for PE.", 0.8),
        ("CAD", 0.8),  # its usual sense needs no cue
        ("He has had RA.", 0.6),
        ("an ulcer", 0.6),
        ("She has been anxious.", 0.6),
        ("a perforation", 0.6),
        ("It is the heel. There is a fracture.", 0.6),
    ],
)
def test_the_score_tells_a_guess(annotator, text, score):
    found = segments_of(annotator, text)
    assert found.score[found.kind == PROBLEM] == pytest.approx([score])


def test_the_term_is_the_vocabularys_wording(annotator):
    found = segments_of(annotator, "PAIN IN HIS LEFT KNEE, and Parkinson's disease")
    assert [found.terms[each] for each in found.term] == ["knee pain", "parkinson disease"]


WORDS = ["PE", "AIDS", "saddle", "left", "knee", "pain", "Dr", "OF", "HEARING", ",", ":", ".", "\n", "İß", "[**x**]"]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(texts=st.lists(st.lists(st.sampled_from(WORDS), max_size=8).map(" ".join), max_size=4))
def test_a_notes_result_does_not_depend_on_its_batch(annotator, texts):
    together = segments_of(annotator, *texts)
    for note, text in enumerate(texts):
        alone = segments_of(annotator, text)
        for column in ("start", "end", "chapter", "kind", "assertion"):
            np.testing.assert_array_equal(getattr(alone, column), getattr(together, column)[together.note == note])
