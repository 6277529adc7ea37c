import pytest

from msc_lib.annotator import Annotator
from tests.inputs.presets import PRESETS, models_of


@pytest.fixture(scope="package", params=PRESETS)
def preset(request):
    return request.param


@pytest.fixture(scope="package")
def annotator(preset):
    return Annotator.from_models(models_of(preset))
