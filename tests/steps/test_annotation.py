"""What msc_annotate publishes, first time and after the source changes."""

import pytest

from msc_lib.errors import MscError
from msc_lib.sources.loading import load_samples
from msc_lib.text.batch import MAX_NOTE_CHARACTERS

pytestmark = pytest.mark.services

AWKWARD = "İß µg … 🫀 <script>'\"\\\t\r\n\\.\nPAST MEDICAL HISTORY:\r\nCongestive heart failure. No pneumonia."
ADD_NOTE = """INSERT INTO mimiciii.noteevents (row_id, subject_id, hadm_id, chartdate, category, iserror, text)
              VALUES (%s, 7, %s, '2150-01-01', 'Physician ', %s, %s)"""


def published_ids(site):
    return [row_id for (row_id,) in site.query("SELECT row_id FROM msc.notes ORDER BY 1")]


def test_both_mimics_are_published_with_the_source_text(site):
    load_samples(site.source_owner_url, 50, mimic=4)
    site.install("colorer")
    site.install("sections")
    site.run("msc_annotate")

    source = site.source(
        r"""SELECT row_id::text, text FROM mimiciii.noteevents WHERE text ~ '\S' AND iserror IS DISTINCT FROM '1'
            UNION ALL SELECT note_id, text FROM mimiciv_note.discharge WHERE text ~ '\S'
            UNION ALL SELECT note_id, text FROM mimiciv_note.radiology WHERE text ~ '\S'"""
    )
    assert dict(site.query("SELECT note_id, text FROM msc.colored_notes")) == dict(source)
    assert site.query("SELECT notes_read, notes_written FROM msc.runs") == [(250, len(source))]
    assert (
        site.query("SELECT DISTINCT mimic, billed FROM msc.note_chapters JOIN msc.notes USING (note_id) WHERE billed")
        != []
    )
    assert all(rows for name, rows in site.published().items() if name not in ("skipped_notes", "header_counts"))


def test_awkward_text_survives_and_sql_offsets_slice_it(annotated):
    annotated.source(ADD_NOTE, 9001, None, None, AWKWARD)
    annotated.run("msc_annotate")

    assert annotated.value("SELECT text FROM msc.colored_notes WHERE note_id = '9001'") == AWKWARD
    segments = annotated.query(
        """SELECT substr(text, start_offset + 1, end_offset - start_offset), chapter, negated, topic
           FROM msc.note_segments JOIN msc.colored_notes USING (note_id) WHERE note_id = '9001'"""
    )
    assert ("pneumonia", "460-519", True, "past_medical_history") in segments
    assert annotated.query("SELECT DISTINCT billed FROM msc.note_chapters WHERE note_id = '9001'") == [(None,)]


def test_errors_and_blank_notes_are_listed(annotated):
    for row_id, is_error, text in ((9001, "1", "Sepsis."), (9002, None, None), (9003, None, " \r\n" * 20)):
        annotated.source(ADD_NOTE, row_id, None, is_error, text)
    annotated.run("msc_annotate")

    listed = annotated.query("SELECT * FROM msc.skipped_notes WHERE note_id LIKE '900_' ORDER BY 1")
    assert listed == [("9001", "marked as an error"), ("9002", "no text"), ("9003", "no text")]


def test_a_daily_run_does_only_what_changed_and_equals_a_full_one(annotated):
    first, changed, moved, deleted, retracted, *others = published_ids(annotated)
    annotated.source("UPDATE mimiciii.noteevents SET text = 'Acute renal failure.' WHERE row_id = %s", changed)
    annotated.source("UPDATE mimiciii.noteevents SET subject_id = 8, hadm_id = 8 WHERE row_id = %s", moved)
    annotated.source("DELETE FROM mimiciii.noteevents WHERE row_id = %s", deleted)
    annotated.source("UPDATE mimiciii.noteevents SET iserror = '1' WHERE row_id = %s", retracted)
    annotated.source(ADD_NOTE, first - 1, 8, None, AWKWARD)  # a new note with an old id
    annotated.source("UPDATE mimiciii.diagnoses_icd SET icd9_code = '650' WHERE seq_num = 1")
    before = annotated.published()

    counts = annotated.run("msc_annotate")

    assert (counts["written"], counts["removed"], counts["unchanged"]) == (3, 2, len(others) + 1)
    after = annotated.published()
    assert after["note_chapters"] != before["note_chapters"]
    assert after == annotated.undisturbed()


def test_a_run_with_nothing_new_changes_nothing(annotated):
    before = annotated.published()
    assert annotated.run("msc_annotate")["written"] == 0
    assert annotated.published() == before


def test_shard_count_and_row_order_change_nothing(annotated):
    before = annotated.published()
    annotated.source(
        """CREATE TEMPORARY TABLE shuffled AS SELECT * FROM mimiciii.noteevents ORDER BY md5(row_id::text);
           TRUNCATE mimiciii.noteevents; INSERT INTO mimiciii.noteevents SELECT * FROM shuffled"""
    )
    annotated.run("msc_annotate", force=True, shard_notes=45)
    assert annotated.published() == before


def test_a_filter_adds_notes_and_never_takes_any_away(site):
    site.install("colorer")
    site.run("msc_annotate", categories=["physician"], patients=3)
    assert site.query("SELECT DISTINCT category FROM msc.notes") == [("Physician",)]
    assert site.value("SELECT count(DISTINCT subject_id) FROM msc.notes") == 3

    site.run("msc_annotate")
    everything = published_ids(site)
    site.install("sections")
    site.run("msc_annotate", categories=["radiology"])
    assert published_ids(site) == everything
    assert site.value("SELECT count(DISTINCT note_id) FROM msc.note_sections") == len(everything)


@pytest.mark.parametrize("table", ["noteevents", "diagnoses_icd"])
def test_a_half_reloaded_source_needs_confirming(annotated, table):
    before = annotated.published()
    annotated.source(f"DELETE FROM mimiciii.{table} WHERE hadm_id % 2 = 0")

    with pytest.raises(MscError, match="confirm_removal"):
        annotated.run("msc_annotate")
    assert annotated.published() == before

    annotated.run("msc_annotate", confirm_removal=True)
    assert before != annotated.published() == annotated.undisturbed()


def test_a_note_that_fails_is_listed_and_many_fail_the_run(annotated):
    def add_huge(*row_ids):
        for row_id in row_ids:
            annotated.source(ADD_NOTE, row_id, None, None, "x" * (MAX_NOTE_CHARACTERS + 1))

    add_huge(9001)
    annotated.source(ADD_NOTE, 9002, None, None, "Sepsis.")
    assert annotated.run("msc_annotate")["written"] == 1
    assert "longer than" in annotated.value("SELECT reason FROM msc.skipped_notes WHERE note_id = '9001'")

    before = annotated.published()
    add_huge(9003, 9004)
    with pytest.raises(MscError, match=r"3 of 3 notes could not be processed.*9003"):
        annotated.run("msc_annotate")
    assert annotated.published() == before
    assert annotated.value("SELECT state FROM msc.runs ORDER BY started_at DESC") == "failed"


def test_a_note_of_three_megabytes_is_annotated_whole(annotated):
    text = "HISTORY:\nThe patient has congestive heart failure.\n\n" * 60_000
    annotated.source(ADD_NOTE, 9001, None, None, text)
    annotated.run("msc_annotate")
    assert annotated.value("SELECT max(end_offset) FROM msc.note_segments WHERE note_id = '9001'") == len(text) - 3


def test_note_nlp_slices_a_long_note_exactly_and_quickly(annotated):
    text = "".join(f"Día {day} 🫀: congestive heart failure.\n" for day in range(25_000))
    annotated.source(ADD_NOTE, 9001, None, None, text)
    annotated.run("msc_annotate")
    rows = annotated.query(
        """SET statement_timeout = '20s';
           SELECT "offset"::int, lexical_variant, snippet FROM msc.note_nlp WHERE note_id = '9001' ORDER BY 1"""
    )
    spans = annotated.query("SELECT start_offset, end_offset FROM msc.note_segments WHERE note_id = '9001' ORDER BY 1")
    assert len(spans) >= 25_000
    assert rows == [(start, text[start:end], text[max(start - 60, 0) : end + 60]) for start, end in spans]


def test_a_keyword_needs_several_patients(annotated):
    annotated.source(ADD_NOTE, 9001, None, None, "Histoplasmosis. " * 50)
    annotated.run("msc_annotate")
    assert annotated.value("SELECT mentions FROM msc_data.term_counts WHERE term = 'histoplasmosis'") == 50
    assert annotated.query("SELECT * FROM msc.keywords WHERE word = 'histoplasmosis' OR patients < 3") == []


def test_a_repeated_note_id_is_refused(annotated):
    annotated.source(
        """ALTER TABLE mimiciii.noteevents DROP CONSTRAINT noteevents_pkey;
           INSERT INTO mimiciii.noteevents SELECT * FROM mimiciii.noteevents LIMIT 1"""
    )
    with pytest.raises(MscError, match="more than once"):
        annotated.run("msc_annotate")
