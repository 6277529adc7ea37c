import pytest

from msc_lib.coloring.params import ColorerParams
from msc_lib.errors import MscError
from msc_lib.steps.params import parse_params


def test_a_large_sample_gets_fewer_epochs_unless_their_number_is_given():
    assert [ColorerParams().epochs_for(tokens) for tokens in (1000, 2_000_000, 30_000_000)] == [10, 5, 3]
    assert ColorerParams(max_epochs=7).epochs_for(30_000_000) == 7
    assert ColorerParams(preset="paper").epochs_for(30_000_000) == 100


@pytest.mark.parametrize(("name", "value"), [("word_vectors", "pubmed.bin"), ("learning_rate", 0.5)])
def test_a_parameter_of_the_paper_is_refused_with_the_default_preset(name, value):
    assert getattr(parse_params(ColorerParams, {"preset": "paper", name: value}), name) == value
    with pytest.raises(MscError, match=f"{name} is {value!r}, but only the preset paper"):
        parse_params(ColorerParams, {name: value})
