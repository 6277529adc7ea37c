import logging

import pytest

from msc_lib.api import site_pipeline

pytestmark = pytest.mark.services

NOTES = {
    9001: "He slept well and walked twice in the hall with his wife. No wonky\nticker today.",
    9002: "Wónky ticker. Asthma.",
    9003: "Wonky, ticker tape.",
    9004: "Zoo.",
    9005: "Has a wonky ticker.",
}
OURS = "SELECT note_id, code, assertion FROM msc.note_segments WHERE note_id LIKE '900_' ORDER BY 1, start_offset"
CORRECTED = [
    ("9001", "I48.91", "absent"),
    ("9002", "I48.91", "present"),
    ("9002", "J45.909", "present"),
    ("9005", "I48.91", "present"),
]


def test_a_correction_redoes_only_its_notes_survives_a_rollback_and_can_be_undone(site, caplog):
    caplog.set_level(logging.INFO)
    for row_id, text in NOTES.items():
        insert = "INSERT INTO mimiciii.noteevents (row_id, subject_id, category, text) VALUES (%s, %s, %s, %s)"
        site.source(insert, row_id, row_id, "Nursing", text)
    site.run("msc_annotate")
    before = site.published()
    site.install("sections")
    site.run("msc_annotate")

    site.query(
        """INSERT INTO msc.term_corrections (wording, category, code)
           VALUES ('wonky ticker', NULL, 'I48.91'), ('zoo', 'Radiology', 'I10')"""
    )
    assert site.query("SELECT DISTINCT in_longer_names FROM msc.term_corrections") == [(False,)]
    assert [each.code for each in site_pipeline(site.connections)("zoo", "Radiology").segments] == ["I10"]
    counts = site.run("msc_annotate", keyword_min_patients=2)
    assert (counts["written"], counts["unchanged"]) == (3, site.value("SELECT count(*) - 3 FROM msc.notes"))
    assert site.query(OURS) == CORRECTED
    assert not site.query("SELECT FROM msc.keywords WHERE word ~ 'wonky'")
    assert site.run("msc_annotate")["written"] == 0

    site.run("msc_promote", version="sections-builtin", reason="A test.")
    assert site.query(OURS) == CORRECTED
    assert site.run("msc_annotate")["written"] == 3
    assert site.query(OURS) == CORRECTED
    assert site.query("SELECT DISTINCT sections_version FROM msc.notes") == [("sections-builtin",)]
    assert site.published() == site.undisturbed()

    # A run keeps the corrections that it planned with, so one undone meanwhile is left for the next.
    step = site.start("msc_annotate", {})
    step("plan")
    site.query("DELETE FROM msc.term_corrections")
    step("annotate", 0), step("keywords"), step("publish")
    assert site.run("msc_annotate")["written"] == 3
    assert site.published() == before
    assert "wonky" not in caplog.text + str(site.query("SELECT * FROM msc_data.finished_steps, msc.runs"))
