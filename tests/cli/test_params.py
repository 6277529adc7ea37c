import pytest
from typer.testing import CliRunner

from msc_lib.cli.main import app
from msc_lib.cli.params import parse_options
from msc_lib.errors import MscError

SCHEMAS = {
    "patients": {"type": ["null", "integer"]},
    "margin": {"type": "number"},
    "force": {"type": "boolean"},
    "reason": {"type": "string"},
    "categories": {"type": "array"},
    "sizes": {"type": "array", "items": {"type": "integer"}},
}


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("patients=500", 500),
        ("patients=", None),
        ("patients=null", None),
        ("margin=1e-3", 0.001),
        ("force=True", True),
        ("force=no", False),
        ("reason=17", "17"),
        ("reason=a=b, null", "a=b, null"),
        ("categories=Discharge summary, ECG", ["Discharge summary", "ECG"]),
        ('categories=["Nursing, other", "ECG"]', ["Nursing, other", "ECG"]),
        ("categories=", None),
        ("sizes=1,2", [1, 2]),
    ],
)
def test_a_value_takes_the_type_of_its_parameter(option, value):
    (parsed,) = parse_options([option], SCHEMAS).values()
    assert (parsed, type(parsed)) == (value, type(value))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["patient=5"], "no parameter 'patient'.*patients"),
        (["patients"], "NAME=VALUE"),
        (["patients=1.5"], "is integer"),
        (["margin=nan"], "number"),
        (["force=maybe"], "boolean"),
        (["sizes=1,x"], "integer"),
        (["categories=[ECG, Echo]"], "array"),
        (["categories=ECG", "categories=Echo"], "twice"),
    ],
)
def test_what_does_not_fit_is_refused(options, message):
    with pytest.raises(MscError, match=message):
        parse_options(options, SCHEMAS)


def test_train_takes_the_options_that_run_takes(monkeypatch, tmp_path):
    seen = []
    monkeypatch.setattr("msc_lib.steps.local.train_from_source", lambda *arguments: seen.append(arguments[-1]) or [])
    (tmp_path / "notes.csv").write_text("note_id,patient_id,text\n1,1,Gout.\n")
    command = ["train", "colorer", str(tmp_path / "notes.csv"), "--out", str(tmp_path / "out"), "--seed", "3"]

    CliRunner().invoke(app, [*command, "-p", "preset=paper", "-p", "patience=null", "--refit"], catch_exceptions=False)
    assert seen == [{"preset": "paper", "seed": 3, "refit": True}]
    assert "seed is given twice" in str(CliRunner().invoke(app, [*command, "-p", "seed=4"]).exception)
