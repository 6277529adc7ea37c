import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.gpu import CPU, paper_learner
from benchmarks.made_up_bags import made_up_bags
from benchmarks.plain_colorer import PlainColorer
from msc_lib import Pipeline
from msc_lib.coloring.paper import network as network_module
from msc_lib.coloring.paper.forward import ForwardPass
from msc_lib.coloring.paper.network import PaperNetwork
from msc_lib.coloring.paper.serving import tag_words
from msc_lib.coloring.paper.shape import EMBEDDING, Layout, median_places
from msc_lib.coloring.serving import open_colorer
from msc_lib.models.files import Model
from msc_lib.text.batch import TextBatch
from msc_lib.text.ragged import bounds_of
from msc_lib.text.words import Words

VOCABULARY = ["fever", "cough", "heart", "failure", "renal", "pain", "chest", "acute"]
NOTES = [[3, 1, 4, 1, 5, 8, 2, 6, 5, 3], [2, 7], [1, 8, 2, 8, 1, 0, 4], [5, 5, 5, 5, 5]]
word_lists = st.lists(st.sampled_from([*VOCABULARY, "Unseen", "of", "12", ".", "\n", "😀", "[**Name**]"]), max_size=40)


def new_network():
    torch.manual_seed(1)
    network = PaperNetwork(np.random.default_rng(0).standard_normal((len(VOCABULARY), EMBEDDING), "f4"))
    for weight in network.parameters():
        weight.data *= 2
    return network


def layout_of(notes):
    bounds = bounds_of(np.array([len(note) for note in notes]))
    return Layout.of(np.arange(9, dtype=np.int32), np.concatenate(notes), bounds[:-1], bounds[1:])


@pytest.fixture(scope="module")
def model():
    tensors = {name: value.numpy() for name, value in new_network().state_dict().items()}
    return Model({"preset": "paper", "threshold": 0.5}, tensors | {"vocabulary": Words.of(VOCABULARY).to_tensor()})


def by_the_equations(tensors, note):
    """Each phrase's probabilities, one step at a time in double precision."""

    def sigmoid(values):
        return 1 / (1 + np.exp(-values))

    def gru(name, inputs):
        w_in, w_state, b_in, b_state = (
            tensors[f"{name}.{kind}_{of}_l0"] for kind in ("weight", "bias") for of in ("ih", "hh")
        )
        state = np.zeros(w_state.shape[1])
        for values in inputs:
            given, carried = np.split(w_in @ values + b_in, 3), np.split(w_state @ state + b_state, 3)
            reset, update = sigmoid(given[0] + carried[0]), sigmoid(given[1] + carried[1])
            state = (1 - update) * np.tanh(given[2] + reset * carried[2]) + update * state
            yield state

    def stage(name, inputs):
        states = np.hstack(
            [list(gru(f"{name}_gru.ahead", inputs)), list(gru(f"{name}_gru.behind", inputs[::-1]))[::-1]]
        )
        return sigmoid(states @ tensors[f"{name}_output.weight"].T + tensors[f"{name}_output.bias"])

    words = stage("word", tensors["embedding"][note + [0] * (5 - len(note))].astype(np.float64))
    return stage("phrase", [words[start : start + 5].ravel() for start in range(len(words) - 4)])


def test_the_network_follows_the_equations_for_each_note_of_a_ragged_batch(model):
    expected, network = [by_the_equations(model.tensors, note) for note in NOTES], new_network()
    medians = [np.sort(phrases, axis=0)[(len(phrases) - 1) // 2] for phrases in expected]
    with torch.no_grad():
        np.testing.assert_allclose(network.phrases(layout_of(NOTES)).sigmoid(), np.vstack(expected), atol=1e-5)
        np.testing.assert_allclose(network(layout_of(NOTES)).sigmoid(), medians, atol=1e-5)


def test_the_light_forward_pass_agrees_with_torch_on_a_long_note(model, monkeypatch):
    monkeypatch.setattr(network_module, "_MOST_STEPS", 300)
    layout = layout_of([np.random.default_rng(0).integers(9, size=1000), *NOTES])
    with torch.no_grad():
        expected = new_network().phrases(layout).sigmoid()
    np.testing.assert_allclose(ForwardPass(model.tensors)(layout), expected, atol=1e-4)


def test_the_median_is_the_lower_middle_value_of_each_note():
    values = np.tile(np.array([[0.9], [0.1], [0.5], [0.4], [0.8], [0.2], [0.6], [0.7]], np.float32), 17)
    assert median_places(values, np.array([0, 3, 7, 8]))[:, 16].tolist() == [2, 3, 7]


def tags(*notes):
    """Each phrase is (chapter, probability)."""
    phrases = np.full((sum(map(len, notes)), 17), 0.1, np.float32)
    for row, (chapter, probability) in zip(phrases, (phrase for note in notes for phrase in note), strict=True):
        row[chapter] = probability
    lengths = np.array([len(note) for note in notes])
    return [each.tolist() for each in tag_words(phrases, bounds_of(lengths), bounds_of(lengths + 4), 0.5)]


def test_a_word_is_tagged_when_the_phrases_that_start_from_four_before_it_agree():
    # Phrases 1 to 6 say 3. Word t lies in phrases t-4 to t, so only words 5 and 6 lie in no other.
    chapters, scores = tags([(2, 0.9), (3, 0.6), *[(3, 0.75)] * 5, (4, 0.9)])
    assert chapters == [2, -1, -1, -1, -1, 3, 3, -1, -1, -1, -1, 4]
    assert scores[5:7] == pytest.approx([0.6, 0.75])


def test_a_phrase_under_one_half_tags_nothing_and_notes_do_not_mix():
    assert tags([(3, 0.5), (3, 0.49)], [(7, 0.8)])[0] == [3, -1, -1, -1, -1, -1, 7, 7, 7, 7, 7]


def segments_of(coloring, note):
    segments, own = coloring.segments, coloring.segments.note == note
    columns = (segments.start, segments.end, segments.chapter, segments.score)
    return list(zip(*(column[own].tolist() for column in columns), strict=True))


def test_segments_are_those_of_plain_pytorch(model):
    rng, words = np.random.default_rng(0), [*VOCABULARY, "Unseen", "of the", "12", ".", "[**Name 1**]"]
    texts = [" ".join(rng.choice(words, length)) + " pain" for length in (0, 3, 8, 40, 200, 200)]
    coloring = open_colorer(model).color(TextBatch(texts))
    for note, (probabilities, segments) in enumerate(PlainColorer.from_model(model).color(texts, batch_size=1)):
        np.testing.assert_allclose(coloring.probabilities[note], probabilities, atol=1e-4)
        np.testing.assert_allclose(segments_of(coloring, note), segments, atol=1e-4)
    assert len(coloring.segments.note) > len(texts)


def test_a_served_note_has_the_probabilities_that_calibration_fitted():
    bags = made_up_bags(60, words=100, mean_length=20)
    learner = paper_learner(bags, CPU)
    config, spellings = learner.calibrate(bags), np.array(bags.words.strings)
    texts = [" ".join(spellings[note]) for note in np.split(bags.word, bags.bounds[1:-1])]
    coloring = open_colorer(Model({"preset": "paper", **config}, learner.to_tensors())).color(TextBatch(texts))
    assert coloring.probabilities.mean() == pytest.approx(bags.targets.mean(), abs=0.005)
    assert 0.24 < coloring.probabilities[coloring.predicted].min() < 0.51
    assert coloring.probabilities[~coloring.predicted].max() < coloring.probabilities[coloring.predicted].min()


def test_the_passages_are_the_built_in_ones(model):
    text = "Palpitations began on Monday. She has had dysuria too."
    assert Pipeline({"colorer": model})(text).passages == Pipeline({})(text).passages != []


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(word_lists.map(" ".join) | st.text(max_size=20), max_size=5))
def test_any_note_gets_exactly_the_same_result_in_any_batch(model, texts):
    colorer = open_colorer(model)
    together = colorer.color(TextBatch(texts))
    for note, text in enumerate(texts):
        alone = colorer.color(TextBatch([text]))
        assert segments_of(together, note) == segments_of(alone, 0)
        assert together.probabilities[note].tolist() == alone.probabilities[0].tolist()
        edges = [0, *(offset for segment in segments_of(alone, 0) for offset in segment[:2]), len(text)]
        assert edges == sorted(edges)


def test_a_note_with_no_word_has_no_chapter(model):
    coloring = open_colorer(model).color(TextBatch(["12 34 5.6", "", "#$%\0", "of the"]))
    assert not coloring.predicted.any()
    assert not len(coloring.segments.note)


def test_a_three_megabyte_note_is_colored_to_its_end(model):
    text = " ".join(np.random.default_rng(0).choice(VOCABULARY, 480_000))
    assert open_colorer(model).color(TextBatch([text])).segments.end[-1] > len(text) - 1000
