import pytest

from msc_lib import code_version


@pytest.mark.parametrize(
    ("file", "changes_results"),
    [
        ("coloring/builtin/vocabulary/cardiology.toml", True),
        ("a_new_stage/rules.py", True),
        ("render/html.py", True),
        ("results/rows.py", True),
        ("viewer/app.py", False),
        ("cli/main.py", False),
        ("coloring/__pycache__/serving.pyc", False),
    ],
)
def test_only_the_core_and_its_data_change_the_version_of_results(tmp_path, monkeypatch, file, changes_results):
    monkeypatch.setattr(code_version, "PACKAGE", tmp_path)
    uncached = code_version.results_version.__wrapped__
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text("before")
    before = uncached()
    (tmp_path / file).write_text("after")
    assert (uncached() != before) == changes_results
