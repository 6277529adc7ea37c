"""MIMIC's awkward rows, from a source that a site built itself to the published tables."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import SecretStr
from sqlalchemy import make_url

from msc_lib.errors import MscError
from msc_lib.results.migrations import migrate
from tests.inputs.any_text import TEXTS
from tests.inputs.presets import HEART, LUNG, check_note, models_of
from tests.pipeline import Site

pytestmark = pytest.mark.services

TABLES = """
    CREATE SCHEMA mimiciii; CREATE SCHEMA mimiciv_note; CREATE SCHEMA mimiciv_hosp;
    CREATE TABLE mimiciii.noteevents (row_id int, subject_id int, hadm_id int, chartdate timestamp, charttime timestamp,
                                      category varchar(50), iserror char(1), text text);
    CREATE TABLE mimiciii.diagnoses_icd (hadm_id int, icd9_code varchar(10));
    CREATE TABLE mimiciv_note.discharge (note_id text, subject_id int, hadm_id int, charttime timestamp, text text);
    CREATE TABLE mimiciv_hosp.diagnoses_icd (hadm_id int, icd_code char(7), icd_version int)"""
NOTE = f"HISTORY:\n{HEART}\nPLAN:\n{LUNG}"
CHAPTER_OF_CODE = {
    9: {"042": "001-139", "0420": "001-139", "01882": "001-139", "1882": "140-239", "428.0": "390-459"}
    | {"4280   ": "390-459", "v3000": None, "E8490": None, None: None, "6009": "580-629"},
    10: {"E119": "240-279", "I10": "390-459", "Z9981": None, "U071": "001-139", "4X": None},
}


class OwnSite(Site):
    def add(self, *texts, patient=1, admission=None, category="Discharge summary"):
        """Returns the notes' ids."""
        [(first,)] = self.source("SELECT count(*) FROM mimiciii.noteevents")
        self.source(
            """INSERT INTO mimiciii.noteevents (row_id, subject_id, hadm_id, category, text)
               SELECT %s + place - 1, %s, %s, %s, text FROM unnest(%s) WITH ORDINALITY AS given (text, place)""",
            *(first, patient, admission, category, list(texts)),
        )
        return [str(first + place) for place in range(len(texts))]

    def use(self, preset):
        for kind, model in models_of(preset).items():
            self.install(kind, model=model)

    def spans(self, table, column, note_id, start="start_offset", end="end_offset"):
        """What SQL slices out of the note, each with a column of its row."""
        return self.query(
            f"""SELECT substr(text, {start} + 1, {end} - {start}), {column} FROM msc.{table}
                JOIN msc.colored_notes USING (note_id) WHERE note_id = %s AND {start} IS NOT NULL ORDER BY {start}""",
            note_id,
        )

    def check(self, note_id, text):
        [(stored, html)] = self.query("SELECT text, html FROM msc.colored_notes WHERE note_id = %s", note_id)
        segments = self.spans("note_segments", "start_offset, end_offset", note_id)
        sections = self.query(
            "SELECT start_offset, end_offset, parent FROM msc.note_sections WHERE note_id = %s ORDER BY section",
            note_id,
        )
        assert stored == text
        assert all(sliced == text[start:end] for sliced, start, end in segments)
        check_note(text, html, [segment[1:] for segment in segments], sections)


@pytest.fixture
def site(connections, source_owner_url):
    site = OwnSite(connections, source_owner_url)
    site.source(TABLES)
    migrate(connections)
    return site


def test_awkward_notes_get_their_right_answers(site, preset):
    endings = ("\n", "\r\n", "\r")
    hostile = f"<script>alert('\"')</script> \\N \\\t\n\\.\n… µg İ ß é 😀 {NOTE}"
    tiny = ["Pneumonia", "No acute heart failure", "120 80 98.6", "\x01\ufffd~~^", "[**Name**]", "___", "\\."]
    headers = "Allergies:\nMedications:\naspirin\n\nPLAN\nAt\n10:30 we plan to discharge her.\nSex: F\n"
    texts = [*(NOTE.replace("\n", ending) for ending in endings), hostile, *tiny, headers]
    id_of = dict(zip(texts, site.add(*texts), strict=True))
    site.use(preset)

    site.run("msc_annotate")

    for text, note_id in id_of.items():
        site.check(note_id, text)
    for table, column in (("note_segments", "chapter"), ("note_sections", "topic")):
        in_lf, *in_others = (
            [(sliced.replace(ending, "\n"), *rest) for sliced, *rest in site.spans(table, f"{column}, score", note_id)]
            for ending, note_id in zip(endings, id_of.values(), strict=False)
        )
        assert len(in_lf) >= 2
        assert in_others == [in_lf, in_lf]
    assert "460-519" in dict(site.spans("note_segments", "chapter", id_of[hostile])).values()
    assert "<script" not in site.value("SELECT html FROM msc.colored_notes WHERE note_id = %s", id_of[hostile])
    found = site.spans("note_sections", "topic", id_of[headers], "header_start", "header_end")
    assert found == [("Allergies", "allergies"), ("Medications", "medications"), ("PLAN", "plan")]


def test_any_text_is_published_exactly_whatever_the_shards_and_the_order_of_rows(site, preset):
    texts = []

    @settings(derandomize=True, deadline=None, max_examples=80, database=None)
    @given(TEXTS, st.sampled_from(["", HEART]))
    def gather(text, ending):
        texts.append(f"{text}.{ending}".replace("\0", ""))  # PostgreSQL has no NUL, and a blank note is left out

    gather()
    note_ids = site.add(*texts)
    site.source("UPDATE mimiciii.noteevents SET subject_id = row_id % 5")
    site.use(preset)

    site.run("msc_annotate")

    for note_id, text in zip(note_ids, texts, strict=True):
        site.check(note_id, text)
    whole = site.published()
    assert len(whole["note_segments"]) > 20
    site.source(
        """CREATE TEMPORARY TABLE shuffled AS SELECT * FROM mimiciii.noteevents ORDER BY md5(row_id::text);
           TRUNCATE mimiciii.noteevents; INSERT INTO mimiciii.noteevents SELECT * FROM shuffled"""
    )
    site.run("msc_annotate", force=True, shard_notes=25)
    assert site.published() == whole


def test_each_code_bills_its_chapter_and_an_admission_with_no_code_is_still_annotated(site):
    codes = [(version, code) for version, chapters in CHAPTER_OF_CODE.items() for code in chapters]
    for admission, (version, code) in enumerate(codes):
        site.source(
            "INSERT INTO mimiciv_note.discharge VALUES (%s, 1, %s, null, 'Seen.')", f"{admission}-DS", admission
        )
        site.source("INSERT INTO mimiciv_hosp.diagnoses_icd VALUES (%s, %s, %s)", admission, code, version)
        if version == 9:
            site.add("Seen.", admission=admission)
            site.source("INSERT INTO mimiciii.diagnoses_icd VALUES (%s, %s)", admission, code)
    unbilled = [*site.add(NOTE, admission=999), *site.add(NOTE, admission=None)]
    site.use("default")

    site.run("msc_annotate")

    billed = site.query("SELECT mimic, hadm_id, chapter FROM msc.admission_chapters WHERE billed ORDER BY 1, 2")
    assert billed == [
        (mimic, admission, CHAPTER_OF_CODE[version][code])
        for mimic in (3, 4)
        for admission, (version, code) in enumerate(codes)
        if CHAPTER_OF_CODE[version][code] and (mimic, version) != (3, 10)
    ]
    of_unbilled = site.query("SELECT DISTINCT note_id, billed FROM msc.note_chapters WHERE note_id = ANY(%s)", unbilled)
    assert dict(of_unbilled) == dict.fromkeys(unbilled)
    assert site.start("msc_annotate", {})("plan")["unmapped_codes"] == 1
    counts = site.start("msc_train_colorer", {})("extract")
    assert (counts["unmapped_codes"], counts["left_out_no_admission"], counts["left_out_no_diagnoses"]) == (1, 1, 3)


def test_errors_and_blank_notes_are_counted_and_a_padded_category_matches(site):
    [kept, wrong, *blank] = site.add(NOTE, NOTE, None, "", " \t\r\n", category="Physician ")
    site.source("UPDATE mimiciii.noteevents SET iserror = '1' WHERE row_id = %s", wrong)
    site.use("default")

    site.run("msc_annotate", categories=["physician"])

    assert site.query("SELECT note_id, category FROM msc.notes") == [(kept, "Physician")]
    skipped = dict(site.query("SELECT note_id, reason FROM msc.skipped_notes"))
    assert skipped == {wrong: "marked as an error", **dict.fromkeys(blank, "no text")}
    assert site.query("SELECT notes_read, notes_written, notes_skipped FROM msc.runs") == [(5, 1, 4)]
    counts = site.start("msc_train_sections", {"categories": ["PHYSICIAN"]})("extract")
    assert (counts["notes"], counts["left_out_marked_as_error"], counts["left_out_no_text"]) == (1, 1, 3)


def test_an_admissions_summaries_share_a_split_and_its_codes_multiply_no_row(site):
    patients = range(12)
    for patient in patients:
        site.add(NOTE, NOTE, NOTE, patient=patient, admission=patient)
    site.use("default")
    site.run("msc_annotate")
    views = ("notes", "colored_notes", "note_segments", "note_sections", "note_chapters", "admission_chapters")
    unbilled = [site.value(f"SELECT count(*) FROM msc.{view}") for view in views]

    # MIMIC-IV has admissions with the same ids.
    for table, version in (("mimiciii.diagnoses_icd", ""), ("mimiciv_hosp.diagnoses_icd", ", 9")):
        site.source(
            f"INSERT INTO {table} SELECT admission, code{version} FROM unnest(%s) admission, unnest(%s) code",
            *(list(patients), ["4280", "4280", "42731", "486"]),
        )
    site.run("msc_annotate")

    assert [site.value(f"SELECT count(*) FROM msc.{view}") for view in views] == unbilled
    splits = site.query("SELECT split, count(*) FROM msc.notes GROUP BY hadm_id, split")
    assert [notes for _, notes in splits] == [3] * len(patients)
    assert len({split for split, _ in splits}) > 1
    assert site.start("msc_train_colorer", {})("extract")["notes"] == 3 * len(patients)


def test_a_wrong_source_is_named_and_nothing_is_published(site, monkeypatch):
    def refused(cause, through=site, **values):
        for dag_id in ("msc_annotate", "msc_train_colorer"):
            with pytest.raises(MscError, match=cause):
                through.run(dag_id, **values)

    site.use("default")
    refused("note tables are empty")
    site.add(NOTE, admission=1)
    refused("No note has the category.*Discharge summary", categories=["Nursing"])
    url = make_url(site.connections.source_url.get_secret_value()).set(password="wrong").render_as_string(False)
    wrong = site.connections.model_copy(update={"source_url": SecretStr(url)})
    refused("msc_source.*password authentication failed", replace(site, connections=wrong))
    with monkeypatch.context() as patch:
        patch.setenv("MSC_MIMIC3_SCHEMA", "mimic")
        refused("MSC_MIMIC3_SCHEMA is 'mimic'.*mimiciii.noteevents")
    site.source("ALTER TABLE mimiciv_hosp.diagnoses_icd ALTER icd_code TYPE numeric USING null")
    refused("leading zeros are gone")

    assert not any(site.published().values())
    assert site.query("SELECT DISTINCT state FROM msc.runs") == [("failed",)]


def test_schema_names_ids_and_parameters_never_become_sql(site, monkeypatch):
    odd = "x'\"; --\\ %s %(a)s {0} $$ :b"
    site.add(NOTE, category=odd, admission=1)
    site.add(NOTE, category="Other")
    site.source("INSERT INTO mimiciii.diagnoses_icd VALUES (1, '4280')")
    note_ids = [odd[:25], "NULL", "{a,b}"]
    site.source("INSERT INTO mimiciv_note.discharge SELECT id, 1, 1, null, %s FROM unnest(%s) id", NOTE, note_ids)
    for schema, setting in (("mimiciii", "MIMIC3"), ("mimiciv_note", "MIMIC4_NOTE"), ("mimiciv_hosp", "MIMIC4_HOSP")):
        monkeypatch.setenv(f"MSC_{setting}_SCHEMA", schema + odd)
        site.source(f'ALTER SCHEMA {schema} RENAME TO "{schema}' + odd.replace('"', '""') + '"')
    site.use("default")
    categories = [odd, "Discharge summary"]

    site.run("msc_annotate", categories=categories, patients=1, save_parameters=True)

    assert {note_id for (note_id,) in site.query("SELECT note_id FROM msc.notes")} == {"0", *note_ids}
    assert site.value("SELECT parameters FROM msc.saved_parameters")["categories"] == categories
    training = {"categories": [odd], "preset": "paper", "word_vectors": odd}
    assert site.start("msc_train_colorer", training)("extract")["notes"] == 1
    site.run("msc_promote", version=site.value("SELECT colorer_version FROM msc.notes"), reason=odd)
    assert odd in site.value("SELECT reason FROM msc.model_decisions WHERE decision = 'pinned'")
    with pytest.raises(MscError, match="no model version"):
        site.run("msc_promote", version=odd, reason=odd)
