import numpy as np

from msc_lib.models.files import Model
from msc_lib.sections.classifier.training import WEIGHT_STEP, train_builtin
from msc_lib.sections.serving import builtin_labeler, open_labeler
from tests.sections.marked_notes import found_headers, marked_headers

REMEDY = "The built-in labeler is out of date. Run: python -m msc_lib.sections.classifier.training"


def test_the_shipped_weights_are_up_to_date():
    shipped, fresh = builtin_labeler().tensors, train_builtin().tensors
    assert {name: each.shape for name, each in shipped.items()} == {n: each.shape for n, each in fresh.items()}, REMEDY
    for name, tensor in fresh.items():  # another processor may round a weight the other way
        assert np.allclose(shipped[name], tensor, rtol=0, atol=WEIGHT_STEP), REMEDY


def test_it_survives_storage_and_labels_a_header_that_is_in_no_table():
    labeler = open_labeler(Model.from_files(builtin_labeler().to_files()))
    note = "«HPI=history_of_present_illness»: A cough.\n\n«SMOKING AND DRINKING HABITS=social_history»: Never smoked."
    assert found_headers(labeler, note) == marked_headers(note)
