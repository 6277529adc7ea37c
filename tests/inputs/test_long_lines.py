"""One line of one thing, a million characters long: a loop that took quadratic time would run for hours."""

import pytest

from msc_lib.document import notes_of
from msc_lib.render.page import render_for_reading
from tests.inputs.presets import stripped

pytestmark = [pytest.mark.slow, pytest.mark.timeout(120)]

SHAPES = {
    "one word": ("", "é"),
    "accents": ("pneumonia", "\u0301"),
    "one gap": ("no pneumonia", " "),
    "one segment": ("", "pneumonia of "),
    "one name": ("", "acute kidney "),
    "one denial": ("no ", "pneumonia, fracture, "),
    "denials": ("", "no evidence of pneumonia was ruled out "),
    "definitions": ("", "pulmonary embolism (PE) "),
    "one abbreviation": ("pulmonary embolism (PE) ", "PE "),
    "open brackets": ("", "pneumonia ( [** "),
    "subsections": ("PHYSICAL EXAM: ", "HEENT: pneumonia. "),
    "markup": ("", "<&"),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_long_line_is_annotated_and_rendered(annotator, shape):
    opening, unit = SHAPES[shape]
    text = opening + unit * (1_000_000 // len(unit)) + " pneumonia"
    annotations = annotator.annotate([text], [""])
    assert len(annotations.segment_topics()) == len(annotations.coloring.segments.start)
    assert annotations.sections.end.max() == len(text)
    assert stripped(render_for_reading(*notes_of(annotations))) == text
