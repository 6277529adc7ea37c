"""Saved values are the defaults of every run, and only a run that ends well saves any."""

import logging

import pytest

from msc_lib.errors import MscError

pytestmark = pytest.mark.services


def saved(site):
    return site.value("SELECT coalesce((SELECT parameters FROM msc.saved_parameters), '{}')")


def started_with(site, typed, dag_id="msc_annotate"):
    site.start(dag_id, typed)
    return site.value("SELECT parameters FROM msc_data.runs ORDER BY started_at DESC")


def test_saved_values_apply_until_they_are_overridden_or_unsaved(site, caplog):
    site.run(
        "msc_annotate", keyword_min_patients=20, categories=["Radiology", "", " "], force=True, save_parameters=True
    )
    assert saved(site) == {"keyword_min_patients": 20, "categories": ["Radiology"]}

    untouched_form = {"keyword_min_patients": None, "categories": ["", ""], "force": False, "save_parameters": False}
    for typed in (None, {}, untouched_form):
        with caplog.at_level(logging.INFO, "msc_lib"):
            caplog.clear()
            values = started_with(site, typed)
        assert (values["keyword_min_patients"], values["categories"], values["force"]) == (20, ["Radiology"], False)
        assert 'Saved values that apply: categories=["Radiology"], keyword_min_patients=20' in caplog.text

    values = started_with(site, {"keyword_min_patients": 3, "ignore_saved": ["categories"]})
    assert (values["keyword_min_patients"], values["categories"]) == (3, [])

    site.run("msc_annotate", shard_notes=500, ignore_saved=["categories"], save_parameters=True)
    assert saved(site) == {"keyword_min_patients": 20, "shard_notes": 500}


@pytest.mark.parametrize(
    ("typed", "cause"), [({"categories": ["Radiolgy"]}, "radiolgy"), ({"patients": 2}, "Too few labelled notes")]
)
def test_a_refused_run_saves_nothing(site, typed, cause):
    with pytest.raises(MscError, match=cause):
        site.run("msc_train_colorer", **typed, save_parameters=True)
    assert saved(site) == {}


def test_an_old_run_that_is_resumed_does_not_undo_what_was_saved_since(site):
    step = site.start("msc_annotate", {"shard_notes": 500, "save_parameters": True})
    site.run("msc_annotate", keyword_min_patients=20, save_parameters=True)
    for name, shard in (("plan", None), ("annotate", 0), ("keywords", None), ("publish", None)):
        step(name, shard)
    assert saved(site) == {"keyword_min_patients": 20}


def test_saved_values_never_lock_a_site_out(site):
    site.query(
        """INSERT INTO msc.saved_parameters
           VALUES ('msc_train_colorer', '{"preset": "paper", "learning_rate": 0.1, "misspelt": 1}')"""
    )
    with pytest.raises(MscError, match=r"no parameter misspelt.*ignore_saved"):
        site.start("msc_train_colorer", {})
    values = started_with(site, {"preset": "default", "ignore_saved": ["misspelt"]}, "msc_train_colorer")
    assert (values["preset"], values["learning_rate"]) == ("default", 0.001)
    with pytest.raises(MscError, match="ignore_saved names 'margn'"):
        site.start("msc_train_colorer", {"ignore_saved": ["misspelt", "margn"]})
