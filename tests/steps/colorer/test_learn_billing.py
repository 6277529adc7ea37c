import random
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest

from msc_lib.coloring.billing.codes import SiteCodes
from msc_lib.coloring.billing.sample import Part, Sample
from msc_lib.coloring.billing.settings import BillingSettings
from msc_lib.coloring.builtin.dictionary import load_dictionary
from msc_lib.coloring.params import ColorerParams
from msc_lib.coloring.serving import builtin_colorer, open_colorer
from msc_lib.icd.codes import chapter_of
from msc_lib.models.files import Model
from msc_lib.steps.colorer.balance import balance
from msc_lib.steps.colorer.learn_billing import learn_billing
from msc_lib.steps.colorer.measure import measure
from msc_lib.steps.colorer.preprocess import preprocess
from msc_lib.steps.colorer.train import train
from msc_lib.steps.extracted import ADMISSIONS, ADMISSIONS_FILE, NOTES, NOTES_FOLDER
from msc_lib.store.object_store import FolderStore
from msc_lib.store.workspace import Workspace
from msc_lib.text.batch import TextBatch

PARAMS = ColorerParams()
SPANISH = {
    "insuficiencia renal": "10:N19",
    "insuficiencia cardiaca": "10:I509",
    "dolor": "10:R52",
    "dolor abdominal": "10:R109",
    "fiebre": "10:R509",
    "neumonía": "10:J189",
    "zumbidos": "10:H9319",
}
ENGLISH = {"heart failure": "9:4280", "pneumonia": "9:486", "hypertension": "9:4011", "the glimmers": "9:3688"}


def extracted(folder, codes, said, denied):
    """Each admission has two diagnoses, each in a note of its own, and denies a third. Nobody bills a denial."""
    work, rng, notes, billed = Workspace(FolderStore(folder), "work"), random.Random(0), [], []
    for admission in range(200):
        *present, absent = rng.sample(sorted(codes), 3)
        split = (0, 0, 0, 1, 2)[admission % 5]
        texts = [said.format(each) for each in present]
        texts[0] += denied.format(absent) * (admission % 2)
        notes += [(f"{admission}-{at}", admission, admission, "A", split, text) for at, text in enumerate(texts)]
        own = [codes[each] for each in present]
        chapters = {chapter_of(code.partition(":")[2], int(code.partition(":")[0])) for code in own}
        billed.append((admission, split, 2, sum(1 << each for each in chapters), own))
    work.write_table(f"{NOTES_FOLDER}/0.parquet", pa.table(list(zip(*notes, strict=True)), schema=NOTES))
    work.write_table(ADMISSIONS_FILE, pa.table(list(zip(*billed, strict=True)), schema=ADMISSIONS))
    for step in (preprocess, balance, train, learn_billing):
        step(work, PARAMS)
    return work


@pytest.fixture(scope="module")
def spanish(tmp_path_factory):
    return extracted(tmp_path_factory.mktemp("es"), SPANISH, "Ingresa en planta. Presenta {}.", " Niega {}.")


@pytest.fixture(scope="module")
def english(tmp_path_factory):
    return extracted(tmp_path_factory.mktemp("en"), ENGLISH, "She was seen today. She has {}.", " She denies {}.")


def codes_of(model, text):
    codes = open_colorer(model).color(TextBatch([text])).codes
    return {(codes.codes[each], codes.versions[each]) for each in codes.code}


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("Presenta insuficiencia renal.", ["N19"]),
        ("Presenta zumbido y fiebre.", ["H93.19", "R50.9"]),
        ("Presenta dolor abdominal.", ["R10.9"]),
        ("Presenta dolor. Niega fiebre.", ["R52"]),
        ("Ingresa en planta.", []),
        ("", []),
    ],
)
def test_codes_are_learned_in_another_language(spanish, text, codes):
    assert codes_of(spanish.read_model(), text) == {(code, 10) for code in codes}


def test_a_learned_segment_gets_the_code_of_its_wording(spanish):
    segments = open_colorer(spanish.read_model()).color(TextBatch(["Presenta dolor abdominal."])).segments
    assert [segments.codes[code] for code in segments.code if code >= 0] == ["R10.9"]


def test_a_site_that_bills_icd9_gets_its_own_codes_and_segments_keep_icd10(english):
    model, text = english.read_model(), "She has HTN. She has the glimmers. She denies pneumonia."
    assert codes_of(model, text) == {("401.1", 9), ("368.8", 9)}
    segments = open_colorer(model).color(TextBatch([text])).segments
    assert [segments.codes[code] for code in segments.code if code >= 0] == ["I10", "H53.8", "J18.9"]


def test_a_note_is_billed_alike_in_any_batch(spanish):
    texts = ["Presenta insuficiencia", "renal y dolor", "", "abdominal, fiebre y neumonía"]
    colorer = open_colorer(spanish.read_model())
    together = colorer.color(TextBatch(texts))
    for note, text in enumerate(texts):
        alone = colorer.color(TextBatch([text]))
        assert np.array_equal(alone.probabilities[0], together.probabilities[note])
        assert np.array_equal(alone.codes.probability, together.codes.probability[together.codes.note == note])


def test_the_step_repeats_exactly_and_stores_no_word(english):
    before = english.read_model().to_files()
    learn_billing(english, PARAMS)
    assert english.read_model().to_files() == before
    assert not any(b"glim" in content for content in before.values())


def test_codes_are_measured_and_beat_a_model_that_learned_none(spanish):
    model = spanish.read_model()
    older = Model({name: value for name, value in model.config.items() if name != "billing"}, model.tensors)
    learned, guessed = ({each.name: each.value for each in measure(spanish, PARAMS, one)} for one in (model, older))
    assert learned["admission_code_f1"] > 0.9
    assert guessed.get("admission_code_f1", 0) < 0.5


def test_serving_imports_no_training_library(spanish, tmp_path):
    for name, content in spanish.read_model().to_files().items():
        (tmp_path / name).write_bytes(content)
    program = (
        "import pathlib, sys; from msc_lib.annotator import Annotator; from msc_lib.models.files import Model\n"
        "model = Model.from_files({each.name: each.read_bytes() for each in pathlib.Path(sys.argv[1]).iterdir()})\n"
        "assert Annotator.from_models({'colorer': model}).annotate(['fiebre'], ['']).coloring.codes.codes\n"
        "assert not {'torch', 'sklearn'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", program, tmp_path], check=True)


def test_a_sentence_that_is_copied_forward_counts_only_where_it_first_stands():
    copied, colorer = "She was seen in the clinic by her own doctor. ", open_colorer(builtin_colorer())
    parts = [
        Part(colorer.find(TextBatch(texts)).reading(None), np.array(admission), np.array(admission))
        for texts, admission in (([copied, f"Has gout. {copied}"], [0, 0]), ([f"{copied}Has gout."], [1]))
    ]
    sample = Sample(parts, SiteCodes([["10:M109"], ["10:M109"]]), BillingSettings(small_word_share=1))
    assert sample.has_stem.sum(axis=1).tolist() == [4, 1]


def test_a_site_with_both_versions_is_billed_in_icd10():
    site = SiteCodes([["9:4280", "9:4019"], ["10:I509", "10:?"]])
    assert site.version == 10
    assert [[site.codes[each] for each in codes] for codes in site.billed] == [["I10", "I509"], ["I509"]]


def test_the_sample_holds_a_code_that_only_a_disease_with_its_complication_gives():
    found = open_colorer(builtin_colorer()).find(TextBatch(["She has type 1 diabetes with neuropathy."]))
    part = Part(found.reading(None), np.array([0]), np.array([0]))
    sample = Sample([part], SiteCodes([["10:E1040"]]), BillingSettings())
    assert "E10.40" in [load_dictionary().codes[each] for each in sample.has_vocabulary_code.indices]
