import numpy as np
import pytest
import torch

from msc_lib.coloring.evidence.forward import ForwardPass
from msc_lib.coloring.evidence.lexicon import Lexicon
from msc_lib.coloring.evidence.pretraining import chances_by_icd
from msc_lib.coloring.evidence.shape import NetworkInput, name_chapters
from msc_lib.coloring.evidence.training import prepare_learner
from msc_lib.coloring.settings import CURRENT
from msc_lib.coloring.titles import load_titles
from msc_lib.coloring.trainer import train_batches
from msc_lib.coloring.weak_labels.finder import find_weak_labels
from msc_lib.icd.chapters import CHAPTERS
from msc_lib.text.batch import TextBatch
from msc_lib.text.ragged import row_of
from msc_lib.text.tokens import tokenize

pytestmark = pytest.mark.slow


def weak_labels(bags, model):
    chances = chances_by_icd(
        bags.words, load_titles(), Lexicon.from_tensors(model.tensors).icd_evidence, CURRENT.weak_labels
    )
    return find_weak_labels(bags, load_titles(), chances, CURRENT.weak_labels)


def labeled(bags, model):
    labels = weak_labels(bags, model).by_token(bags)
    return {
        (bags.words.strings[bags.word[at]], CHAPTERS[labels.chapter[at]].name)
        for at in np.flatnonzero(labels.strength > 0.5)
    }


def test_the_fast_forward_pass_agrees_with_torch(learner, training_bags, model):
    bags, network, negated = training_bags, learner.network, training_bags.negated
    named = name_chapters(bags.known, len(bags.word))
    assert (named >= 0).any()
    given = NetworkInput(bags.word, bags.boundary, negated, named, bags.note_bounds)
    fast = ForwardPass(model.tensors, CURRENT.network)(bags.words, given)
    with torch.no_grad():
        tokens = network(given, np.arange(len(bags.word)))
        note = torch.from_numpy(row_of(bags.note_bounds)).long()
        notes = network.note_stage(tokens, torch.from_numpy(negated), note, len(fast.note)).numpy()
    logit, chapter = (each.numpy() for each in tokens.max(dim=1))
    telling = np.maximum(logit, fast.token) > -3
    assert 0.05 < telling.mean() < 0.5
    np.testing.assert_array_equal(fast.chapter[telling], chapter[telling])
    # The stored rows are rounded to bytes, and the fast pass skips phrases with no evidence.
    np.testing.assert_allclose(fast.token[telling], logit[telling], atol=0.1)
    np.testing.assert_allclose(np.maximum(fast.note, -3), np.maximum(notes, -3), atol=0.1)


def test_alignment_finds_the_sites_own_word_and_no_filler(training_bags, model):
    found = labeled(training_bags, model)
    assert {("zorblat", "Digestive"), ("failure", "Circulatory"), ("failure", "Genitourinary")} <= found
    assert not {word for word, _ in found} & {"family", "window", "bedside", "the", "no"}


def test_alignment_reads_a_title_in_another_language_and_a_code_with_no_title(make_bags, model):
    bags = make_bags([(["Acude con pancreatitis y una trombocitopenia desde ayer."], ["577", "2875", "V700"])])
    assert labeled(bags, model) == {("pancreatitis", "Digestive"), ("trombocitopenia", "Blood")}


def test_a_weak_label_is_a_span_of_a_note_with_its_billed_code(make_bags, model):
    notes = ["Seen today.", "She has atrial fibrillation. It is pneumonia", "Pneumonia again."]
    labels, tokens = weak_labels(make_bags([(notes, ["42731", "486", "V700"])]), model), tokenize(TextBatch(notes))
    spans = zip(labels.note, tokens.start[labels.first], tokens.end[labels.after - 1], labels.code, strict=True)
    assert [(notes[note][start:end], labels.codes[code]) for note, start, end, code in spans] == [
        ("atrial fibrillation", "9:42731"),
        ("pneumonia", "9:486"),
        ("Pneumonia", "9:486"),
    ]


def test_admissions_billed_for_no_chapter_label_nothing(make_bags, model):
    assert labeled(make_bags([(["Pneumonia."], ["V700"]), (["Well."], [])]), model) == set()


def test_a_step_on_an_admission_of_a_thousand_notes_is_bounded_and_reaches_its_end(make_bags):
    bags = make_bags([(["we explained the pneumonia to him. " * 50] * 1000, ["486"]), (["All is well."], ["311"])])
    learner, drawn = prepare_learner(bags, torch.device("cpu")), []
    learner.network.register_forward_pre_hook(lambda _, given: drawn.append(given[-1]))
    assert torch.isfinite(learner.backward(np.array([0]), progress=0))
    assert len(drawn[0]) < 45_000 < bags.bounds[1] / 6
    assert drawn[0].max() >= bags.note_bounds[999]


@pytest.mark.parametrize(("billed", "underbilled"), [(1, True), (4, False)])
def test_where_most_named_diagnoses_go_unbilled_they_teach_nothing_and_the_bar_is_lower(make_bags, billed, underbilled):
    conditions = {"3659": "glaucoma", "6961": "psoriasis", "541": "appendicitis", "2950": "schizophrenia"}
    bags = make_bags([([". ".join([*conditions.values(), "asthma"])], list(conditions)[:billed])] * 10)
    torch.manual_seed(0)
    learner, drawn = prepare_learner(bags, torch.device("cpu")), []
    learner.network.register_forward_pre_hook(lambda _, given: drawn.append(given[-1]))
    learner.backward(np.arange(len(bags)), progress=0)
    learned_from = {bags.words.strings[word] for word in bags.word[drawn[0]]}
    assert learned_from == ({"glaucoma"} if underbilled else {*conditions.values(), "asthma"})
    assert (max(learner.calibrate(bags)["word_scale"]["cutoffs"]) < -1.25) == underbilled


def test_a_step_may_draw_no_token_and_forget_every_word(make_bags):
    learner = prepare_learner(make_bags([(["Zz."], ["486"]), (["Qq."], ["311"])]), torch.device("cpu"))
    torch.manual_seed(0)
    assert np.isfinite(train_batches(learner, [np.array([0])] * 40, 0, 1))


def test_an_epoch_draws_each_bag_as_often_as_its_weight_says(learner, training_bags):
    weights = np.resize([2.0, 1.0, 0.0], len(training_bags))
    drawn = np.concatenate(learner.batches(weights, np.random.default_rng(0)))
    np.testing.assert_array_equal(np.bincount(drawn, minlength=len(weights)), weights)
