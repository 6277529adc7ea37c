import pytest

from msc_lib.coloring.serving import builtin_colorer, open_colorer
from msc_lib.text.batch import TextBatch


def coded(*texts):
    found = open_colorer(builtin_colorer()).color(TextBatch(texts)).segments
    columns = zip(found.note, found.start, found.end, found.code, strict=True)
    return [(texts[note][start:end], found.codes[code][:3]) for note, start, end, code in columns if code >= 0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Acute kidney failure (AKF). The AKF, not akf.", [("Acute kidney failure", "N17"), *[("AKF", "N17")] * 2]),
        ("Pleural effusion (PE). Saddle PE.", [("Pleural effusion", "J90"), ("PE", "J90"), ("Saddle PE", "I26")]),
        ("Read with computer aided detection (CAD). CAD is done.", []),
        ("Seen in heart failure outpatient clinic (HFOC).", [("heart failure", "I50")]),
        ("Takes pills for gout (CAD).", [("gout", "M10"), ("CAD", "I25")]),
        ("Myotonic dystrophy (DM). Her DM.", [("Myotonic dystrophy", "G71"), *[("DM", "G71")] * 2]),
        ("(CAD)", [("CAD", "I25")]),
    ],
)
def test_an_abbreviation_means_what_its_note_defines(text, expected):
    assert coded(text) == expected


def test_a_definition_holds_in_its_own_note_only():
    assert coded("Acute kidney failure (AKF).", "The AKF.") == [("Acute kidney failure", "N17"), ("AKF", "N17")]
