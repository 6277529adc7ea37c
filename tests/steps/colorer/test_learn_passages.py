import pyarrow as pa
import pytest

from msc_lib import Pipeline
from msc_lib.coloring.params import ColorerParams
from msc_lib.coloring.serving import builtin_colorer
from msc_lib.steps.colorer.learn_passages import learn_passages
from msc_lib.steps.colorer.preprocess import preprocess
from msc_lib.steps.extracted import ADMISSIONS, ADMISSIONS_FILE, NOTES, NOTES_FOLDER
from msc_lib.store.object_store import FolderStore
from msc_lib.store.workspace import Workspace

NOTES_OF_A_SITE = (
    "Assessment:\nHeart failure improved on Zorvex today.\n\nMedications:\nZorvex 5 mg nightly",
    "Plan:\nRenal: Quillatan was started today.\nDispo: rehab on Monday.",
    "Assessment:\nAsthma improved today, with borderline air entry at 3:45AM. Quiet overnight.",
    "Assessment:\nQuiet overnight. The visitor stayed until Monday.",
)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """One patient has a word of their own, copied forward into forty notes."""
    work = Workspace(FolderStore(tmp_path_factory.mktemp("site")), "work")
    notes = [(str(at), at, at, "A", (0, 0, 0, 1, 2)[at % 5], NOTES_OF_A_SITE[at % 4]) for at in range(100)]
    notes += [(f"0-{at}", 0, 0, "A", 0, "Heart failure is managed by Okonkwo.") for at in range(40)]
    billed = [(at, (0, 0, 0, 1, 2)[at % 5], 1, 1 << 6 + at % 2, [("9:4280", "9:486")[at % 2]]) for at in range(100)]
    work.write_table(f"{NOTES_FOLDER}/0.parquet", pa.table(list(zip(*notes, strict=True)), schema=NOTES))
    work.write_table(ADMISSIONS_FILE, pa.table(list(zip(*billed, strict=True)), schema=ADMISSIONS))
    preprocess(work, ColorerParams())
    work.write_model(builtin_colorer())
    learn_passages(work, ColorerParams())
    return work.read_model()


def chapters(models, text):
    return [each.chapter for each in Pipeline(models)(text).passages]


@pytest.mark.parametrize(("text", "chapter"), [("Zorvex 10 mg daily.", "390-459"), ("Hold Quillatan.", "580-629")])
def test_a_sites_own_drug_becomes_a_cue(model, text, chapter):
    assert chapters({}, text) == []
    assert chapters({"colorer": model}, text) == [chapter]


@pytest.mark.parametrize("text", ["Improved today.", "Quiet overnight.", "Okonkwo.", "Borderline.", "At 3:45AM."])
def test_an_everyday_word_a_time_or_one_patients_word_is_no_cue(model, text):
    assert chapters({"colorer": model}, text) == []


def test_the_model_holds_no_word(model):
    assert model.tensors
    assert all(b"zorvex" not in each.tobytes().lower() for each in model.tensors.values())
