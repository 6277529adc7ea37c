from dataclasses import replace

import pyarrow as pa
import pytest

from msc_lib.errors import MscError
from msc_lib.models.gate import CURRENT, headline, objections
from msc_lib.sections.paper.comparison import VARIANTS
from msc_lib.sections.params import SectionParams
from msc_lib.sections.serving import open_held_out_labeler, open_labeler, stored_table
from msc_lib.sections.table import Role
from msc_lib.sections.topics import TOPIC_NAMES
from msc_lib.steps.extracted import NOTES_FOLDER
from msc_lib.steps.sections.files import sample_notes
from msc_lib.steps.sections.find_sections import find_sections
from msc_lib.steps.sections.measure import measure
from tests.sections.marked_notes import found_headers, marked_headers
from tests.sections.trained import default_model, extracted, trained

pytestmark = pytest.mark.slow

CORRECTIONS = {
    "ALLERGIES:": "plan",
    "Neuro": "neurology",
    "Sex": "demographics",
    "what dr. li's team was told by the patient and by those who came with her": "social_history",
}


@pytest.fixture(scope="module", params=["default", "paper"])
def run(request, tmp_path_factory):
    work = extracted(tmp_path_factory.mktemp(request.param), CORRECTIONS)
    few_features = {"content_features": 300, "combined_features": 300} if request.param == "paper" else {}
    params = SectionParams(preset=request.param, **few_features)
    return work, params, trained(work, params)


def test_a_first_model_passes_the_gate(run):
    metrics = measure(*run)
    assert objections("sections", metrics, margin=0, same_preset=True) == []
    support = sum(metric.value for metric in metrics if metric.name == "support")
    assert support == sum(metric.value for metric in metrics if metric.name == "confusion") > 0


@pytest.mark.parametrize(
    "marked",
    [
        "«Allergies=plan»: No known drug allergies.",
        "«Sex=demographics»: F",
        "«PHYSICAL EXAM=physical_exam»:\n‹Neuro=neurology›: alert\n‹Lungs=physical_exam›: clear",
        "«What Dr. Li's team was told by the patient and by those who came with her=social_history»: nothing",
    ],
)
def test_a_correction_wins(run, marked):
    assert found_headers(open_labeler(run[2]), marked) == marked_headers(marked)


def test_only_a_model_trained_with_the_corrections_honors_them(run):
    work, params, model = run
    assert headline(measure(work, params, model))["corrections_honored"] == 1
    assert headline(measure(work, params, default_model()))["corrections_honored"] == 0


def test_taking_a_correction_back_replaces_the_model_that_holds_it(tmp_path):
    params = SectionParams()
    current = trained(extracted(tmp_path / "before", {"Zebra checklist": "plan"}), params)
    work = extracted(tmp_path / "after")
    metrics = measure(work, params, trained(work, params))
    metrics += [replace(metric, variant=CURRENT) for metric in measure(work, params, current) if not metric.variant]
    assert objections("sections", metrics, margin=0.002, same_preset=True) == []


def test_only_the_paper_preset_reports_the_six_models_and_their_ngrams(run):
    work, params, model = run
    variants = {metric.variant for metric in work.read_metrics() if metric.name == "pairwise_aroc"}
    assert variants == (set(VARIANTS) if params.preset == "paper" else set())
    assert len(model.config.get("chi_square", {}).get("content", [])) == (300 if params.preset == "paper" else 0)


def test_a_small_corpus_still_teaches_every_topic():
    labeler = open_labeler(default_model())
    entries = stored_table(default_model()).entries
    longest_last = sorted(entries, key=len)
    typical = {entries[header].certain_topic: header for header in longest_last if entries[header].role == Role.SECTION}
    misspelled = [f"{typical[topic]}x" for topic in TOPIC_NAMES]
    assert labeler.classifier.header_scores(misspelled).argmax(axis=1).tolist() == list(range(len(TOPIC_NAMES)))


def test_a_held_out_header_is_scored_without_its_entry():
    marked = "«EBL=other»: none\n«ROS=review_of_systems»: none\n«NKDA=allergies»: none"
    assert found_headers(open_labeler(default_model()), marked) == marked_headers(marked)
    assert found_headers(open_held_out_labeler(default_model()), marked) != marked_headers(marked)


def test_the_sample_stops_at_its_budget(tmp_path):
    work = extracted(tmp_path)
    lengths = [len(text) for notes in sample_notes(work, 20_000) for text in notes["text"].to_pylist()]
    assert sum(lengths[:-1]) < 20_000 <= sum(lengths)
    assert find_sections(work, SectionParams(sample_megabytes=0.02))["notes"] == len(lengths)


def with_text(work, text):
    for name in work.names(NOTES_FOLDER):
        notes = work.read_table(name)
        work.write_table(name, notes.drop_columns("text").append_column("text", pa.array([text] * len(notes))))
    return work


def test_notes_without_headers_are_refused(tmp_path):
    with pytest.raises(MscError, match="Only 0 of the 0 sections"):
        trained(with_text(extracted(tmp_path, notes=10), "Doing well."), SectionParams())


def test_a_test_split_with_only_unknown_headers_cannot_score_a_model(tmp_path):
    work = extracted(tmp_path, notes=60)
    model = trained(work, SectionParams())
    with pytest.raises(MscError, match="cannot be scored"):
        measure(with_text(work, "ZEBRA CHECKLIST:\nAll done."), SectionParams(), model)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_notes_with_a_single_empty_section_can_be_learned_from(tmp_path, preset):
    model = trained(with_text(extracted(tmp_path, notes=40), "PLAN:"), SectionParams(preset=preset))
    assert found_headers(open_labeler(model), "«Plan=plan»: rest") == marked_headers("«Plan=plan»: rest")
