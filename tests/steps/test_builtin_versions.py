"""The built-in models are versions like any other, and current wherever no other is."""

import pytest

from msc_lib.errors import MscError, UnavailableError
from msc_lib.results.migrations import migrate
from msc_lib.results.reset import reset_results
from msc_lib.store.registry import load_models

pytestmark = pytest.mark.services

BUILTINS = [("colorer-builtin", "sections-builtin")]
PUBLISHED = "SELECT DISTINCT colorer_version, sections_version FROM msc.notes"


def current(site):
    return site.query("SELECT min(version), max(version) FROM msc.model_versions WHERE state = 'current'")


def presets(site, *version):
    return [model.config["preset"] for _, model in sorted(load_models(site.connections, *version).items())]


def test_a_site_annotates_before_any_training_and_can_roll_back_to_that(larger_site):
    site = larger_site
    site.run("msc_annotate")
    assert site.query(PUBLISHED) == BUILTINS
    before = site.published()
    assert before["note_segments"]
    assert before["note_sections"]

    trial = site.run("msc_train_colorer", patients=1000)
    assert trial["decision"] == "promoted", trial["outcome"]
    assert site.value("SELECT compared_with FROM msc.model_decisions") == "colorer-builtin"
    migrate(site.connections)
    site.run("msc_annotate")
    assert site.query(PUBLISHED) == [(trial["version"], "sections-builtin")]
    assert presets(site) == ["default", "builtin"]
    assert presets(site, "colorer-builtin") == ["builtin", "builtin"]

    site.run("msc_promote", version="colorer-builtin", reason="Back to the start")
    assert site.published() == before
    assert site.query("SELECT version FROM msc.model_versions WHERE pinned") == [("colorer-builtin",)]


def test_a_first_labeler_must_beat_the_builtin_one_or_follow_a_correction(site):
    assert site.run("msc_train_sections", margin=0.5)["decision"] == "rejected"
    assert current(site) == BUILTINS

    site.query("INSERT INTO msc.header_corrections VALUES ('Allergies', 'other')")
    corrected = site.run("msc_train_sections", margin=0.5)
    assert corrected["decision"] == "promoted", corrected["outcome"]

    reset_results(site.connections)
    assert current(site) == BUILTINS


def test_nothing_falls_back_to_the_builtin_models(site, servers):
    with pytest.raises(MscError, match=r"no model version 'colorer-typo'.*colorer-builtin"):
        load_models(site.connections, "colorer-typo")
    servers.postgres.stop()
    with pytest.raises(UnavailableError):
        load_models(site.connections)
