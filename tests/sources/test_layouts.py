"""A site's own layout and OMOP give the same notes and billing from files, from `msc load` and from a database."""

import random
from datetime import datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from msc_lib.errors import MscError
from msc_lib.results.migrations import migrate
from msc_lib.sources import regrouping
from msc_lib.sources.billing import read_billing
from msc_lib.sources.code_systems import icd_versions
from msc_lib.sources.database_source import open_source
from msc_lib.sources.database_tables import SourceSchemas
from msc_lib.sources.file_source import FileSource
from msc_lib.sources.loading import forget_patient, load_files, load_samples
from msc_lib.sources.split_notes import join_lines
from msc_lib.text.patients import id_numbers
from tests.pipeline import Site, execute
from tests.sources import exports
from tests.sources.exports import EXPORT, MAPPING, MARKER, write, write_export, write_omop

LAYOUTS = {
    "site": (write_export, (exports.NOTES, exports.BILLING)),
    "omop": (write_omop, (exports.OMOP_NOTES, exports.OMOP_BILLING)),
}
IN_DATABASE = f"{MAPPING}, notes=ehr.hno_text, diagnoses=dx"


@pytest.fixture(autouse=True)
def mapping(monkeypatch):
    monkeypatch.setenv("MSC_SOURCE_MAPPING", MAPPING)


def contents(source):
    names = ["note_id", "patient_id", "encounter_id", "category", "text", "converted"]
    notes = sorted(tuple(note.values()) for batch in source.notes() for note in batch.select(names).to_pylist())
    billing = read_billing(source)
    codes = billing.codes_of(billing.admissions).to_pylist() if len(billing.admissions) else []
    return notes, dict(zip(billing.admissions["encounter_id"].to_pylist(), codes, strict=True))


def in_database(connections, **settings):
    with open_source(connections, SourceSchemas(**settings)) as source:
        return contents(source)


def insert(url, table, rows):
    values = ", ".join([f"({', '.join(['%s'] * len(rows[0]))})"] * len(rows))
    execute(url, f"INSERT INTO {table} VALUES {values}", *(value for row in rows for value in row.values()))


@pytest.fixture
def hospital(connections, source_owner_url):
    execute(
        source_owner_url,
        """CREATE SCHEMA ehr;
           CREATE TABLE ehr.lines ("NOTE_CSN" text, pat_id varchar(18), csn numeric(18), "Note Type" text,
                                   line_no text, format text, note_text text);
           CREATE VIEW ehr."HNO_TEXT" AS TABLE ehr.lines;
           CREATE TABLE ehr.dx (csn bigint, code text, code_system text)""",
    )
    insert(source_owner_url, "ehr.lines", EXPORT)
    insert(source_owner_url, "ehr.dx", exports.DIAGNOSES)
    return Site(connections, source_owner_url)


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_files(tmp_path, layout, suffix):
    write_folder, expected = LAYOUTS[layout]
    source = FileSource([write_folder(tmp_path, suffix)])
    assert contents(source) == expected
    assert read_billing(source).other_system_rows == 1


@pytest.mark.services
@pytest.mark.parametrize(("layout", "patient", "encounter"), [("site", "00123", "10000000001"), ("omop", "5", "70")])
def test_loading_twice_and_forgetting(tmp_path, connections, source_owner_url, layout, patient, encounter):
    write_folder, (notes, billing) = LAYOUTS[layout]
    load_samples(source_owner_url, 10)
    load_files(source_owner_url, [write_folder(tmp_path / "csv")])
    assert not any(file.added for file in load_files(source_owner_url, [write_folder(tmp_path / "pq", ".parquet")]))
    assert in_database(connections) == (notes, billing)

    assert forget_patient(source_owner_url, layout, patient) == 3
    assert forget_patient(source_owner_url, layout, patient) == 0
    assert sum(file.forgotten for file in load_files(source_owner_url, [tmp_path / "csv"])) == 3
    others = [note for note in notes if note[1] != patient], {key: billing[key] for key in billing.keys() - {encounter}}
    assert in_database(connections) == others

    (tmp_path / "NOTEEVENTS.csv").write_text("row_id,subject_id,hadm_id,category,text\n1,1,1,ECG,a\n")
    with pytest.raises(MscError, match="set MSC_HOME to another folder"):
        load_files(source_owner_url, [tmp_path / "NOTEEVENTS.csv"])


@pytest.mark.services
def test_a_forgotten_patients_next_encounter_stays_out_with_its_diagnoses(tmp_path, connections, source_owner_url):
    load_files(source_owner_url, [write_export(tmp_path / "monday")])
    forget_patient(source_owner_url, "site", "00123")
    before = in_database(connections)
    # One encounter's codes come a day before its note, and the other's with it.
    load_files(source_owner_url, [write(tmp_path / "tuesday" / "diagnoses.csv", [{"CSN": "8", "code": "B20"}])])
    write(tmp_path / "wednesday" / "diagnoses.csv", [{"CSN": "9", "code": "B20"}])
    write(tmp_path / "wednesday" / "notes.csv", [EXPORT[0] | {"NOTE_CSN": f"n{csn}", "CSN": csn} for csn in "89"])
    files = load_files(source_owner_url, [tmp_path / "wednesday"])
    assert in_database(connections) == before
    assert [(file.added, file.forgotten) for file in files] == [(0, 2), (0, 1)]


@pytest.mark.services
def test_the_next_days_export_replaces_amended_notes_and_codes_if_asked(tmp_path, connections, source_owner_url):
    load_files(source_owner_url, [write_export(tmp_path / "monday")])
    tuesday = tmp_path / "tuesday"
    write(tuesday / "notes.csv", [EXPORT[-1] | {"format": None, "NOTE_TEXT": "Fever"}])
    for name, code in (("diagnoses_1.csv", "R50.9"), ("diagnoses_2.csv", "I10")):
        write(tuesday / name, [{"CSN": "10000000002", "code": code}, {"CSN": None, "code": code}])
    with pytest.raises(MscError, match=r"note_id 002 .* differs .* --replace"):
        load_files(source_owner_url, [tuesday])

    files = load_files(source_owner_url, [tuesday], replace=True)

    assert [(file.added, file.replaced) for file in files] == [(1, 1), (1, 1), (1, 0)]
    assert in_database(connections) == (
        [("002", "123", "10000000002", "", "Fever", False), *exports.NOTES[1:]],
        exports.BILLING | {"10000000002": ["10:I10", "10:R509"]},
    )


@pytest.mark.services
def test_whole_numbers_match_whatever_type_each_table_keeps_them_in(connections, source_owner_url):
    execute(
        source_owner_url,
        """CREATE SCHEMA ehr;
           CREATE TABLE ehr.notes (note_id int, patient_id numeric(38, 10), encounter_id text, line text, text text);
           INSERT INTO ehr.notes VALUES (1, 50, '70.0', '1.0', 'a'), (2, 50, '7.10', '1', 'b');
           CREATE TABLE ehr.diagnoses (encounter_id double precision, code text);
           INSERT INTO ehr.diagnoses VALUES (70, 'I10')""",
    )
    notes, billing = in_database(connections, source_mapping="")
    assert [note[1:3] for note in notes] == [("50", "70"), ("50", "7.10")]
    assert set(billing) == {"70"}


@pytest.mark.services
def test_an_omop_database_is_found_and_yields_to_mimic_unless_named(connections, source_owner_url):
    execute(source_owner_url, exports.OMOP_TABLES)
    for name, rows in exports.OMOP.items():
        insert(source_owner_url, f"{'vocabulary' if name == 'concept' else 'cdm'}.{name}", rows)
    assert in_database(connections) == LAYOUTS["omop"][1]
    with open_source(connections, SourceSchemas()) as source:
        source.select(["discharge summary"], None)
        assert [note[0] for note in contents(source)[0]] == ["1"]
        [notes] = source.notes_by_id("note", ["2"])
        assert notes["note_time"].to_pylist() == [datetime(2020, 2, 1, 8, 30)]

    load_samples(source_owner_url, 10)
    assert len(in_database(connections)[0]) == 10
    assert in_database(connections, omop_schema="cdm") == LAYOUTS["omop"][1]


@pytest.mark.services
def test_a_sites_own_tables_and_their_faults(hospital):
    assert in_database(hospital.connections, source_mapping=IN_DATABASE) == LAYOUTS["site"][1]
    with open_source(hospital.connections, SourceSchemas(source_mapping=IN_DATABASE)) as source:
        source.select(["progress"], 1)
        assert contents(source)[0] == exports.NOTES[-1:]
    for setting, cause in {
        MAPPING: "no table of notes.*notes=SCHEMA.TABLE",
        IN_DATABASE.replace("hno_text", "hno"): "no table or view 'ehr.hno'",
        f"{IN_DATABASE}, time=FILED": "has no column FILED. It has NOTE_CSN, pat_id",
        f"{IN_DATABASE}, diagnoses.code=csn": "leading zeros are gone",
        f"{IN_DATABASE}, format=note_text": "both the text and another column",
        f"{IN_DATABASE}, txt=body": "has the entry 'txt=body'",
    }.items():
        with pytest.raises(MscError, match=cause):
            in_database(hospital.connections, source_mapping=setting)


@pytest.mark.services
def test_a_site_with_no_billing_is_annotated_day_by_day_and_trains_no_colorer(hospital, monkeypatch):
    monkeypatch.setenv("MSC_SOURCE_MAPPING", IN_DATABASE.replace("=dx", "="))
    hospital.source(
        r"""INSERT INTO ehr.lines ("NOTE_CSN", pat_id, format, note_text)
            VALUES ('empty', '1', 'html', '<p></p>'), ('damaged', '1', 'rtf', '{\rtf1\uc x}')"""
    )
    migrate(hospital.connections)

    hospital.run("msc_annotate")

    query = """SELECT note_id, n.patient_id, n.encounter_id, category, text
               FROM msc.notes n JOIN msc.colored_notes USING (note_id)"""
    published = {note[:5] for note in exports.NOTES if note[0] != "4"} | {("empty", "1", None, "", "")}
    assert set(hospital.query(query)) == published
    assert {note_id for note_id, _ in hospital.query("SELECT note_id, reason FROM msc.skipped_notes")} == {
        "4",
        "damaged",
    }
    hospital.source("""DELETE FROM ehr.lines WHERE "NOTE_CSN" = 'damaged'""")
    assert hospital.start("msc_annotate", {})("plan")["to_annotate"] == 0
    hospital.source("""UPDATE ehr.lines SET note_text = upper(note_text) WHERE line_no = '10'""")
    plan = hospital.start("msc_annotate", {})
    monkeypatch.delenv("MSC_SOURCE_MAPPING")  # a pod has only what the run has stored
    assert plan("plan")["to_annotate"] == 1

    for setting, cause in (("diagnoses=", "no ICD-coded"), ("diagnoses=dx, notes.encounter_id=", "to an encounter")):
        monkeypatch.setenv("MSC_SOURCE_MAPPING", IN_DATABASE.replace("diagnoses=dx", setting))
        hospital.query("UPDATE msc_data.accepted_source SET profile = '{}'")
        assert cause in hospital.run("msc_train_colorer")["skipped"]


@pytest.mark.services
def test_a_note_whose_markup_cannot_be_read_is_listed_as_skipped_until_it_is_mended(hospital, monkeypatch):
    monkeypatch.setenv("MSC_SOURCE_MAPPING", IN_DATABASE)
    migrate(hospital.connections)

    def annotate(**texts):
        """Gives the notes `html` and `rtf` these texts. Returns what is then published of them, and what is skipped."""
        hospital.source("DELETE FROM ehr.lines WHERE pat_id = 'markup'")
        statement = """INSERT INTO ehr.lines ("NOTE_CSN", pat_id, format, note_text) VALUES (%s, 'markup', %s, %s)"""
        for name, text in texts.items():
            hospital.source(statement, name, name, text)
        hospital.run("msc_annotate")
        queries = ("SELECT note_id, text FROM msc.colored_notes", "SELECT note_id, reason FROM msc.skipped_notes")
        return [dict(hospital.query(f"{query} WHERE note_id IN ('html', 'rtf')")) for query in queries]

    reason = "its HTML or RTF cannot be read"
    assert annotate(html="<div>a" * 3000, rtf=r"{\rtf1 Gout}") == [{"rtf": "Gout"}, {"html": reason}]
    assert annotate(html="<p>Asthma</p>", rtf=r"{\rtf1\uc x}") == [{"html": "Asthma"}, {"rtf": reason}]


def test_rows_in_any_order_are_joined_through_the_disk(monkeypatch):
    monkeypatch.setattr(regrouping, "_PART_BYTES", 20_000)
    rows = [
        {"note_id": f"n{note}", "patient_id": "p", "line": line, "text": f"{note}.{line} "}
        for note in range(200)
        for line in range(12)
    ]
    random.Random(0).shuffle(rows)
    parts = list(join_lines((pa.Table.from_pylist(rows[at : at + 50]) for at in range(0, len(rows), 50)), "here"))
    assert len(parts) > 5
    joined = sorted((note["note_id"], note["text"]) for part in parts for note in part.to_pylist())
    assert joined == sorted((f"n{note}", "".join(f"{note}.{line} " for line in range(12))) for note in range(200))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"LINE_NO": "10"}, "note N/1 in .* has line 10 twice"),
        ({"LINE_NO": None}, "one has no line number"),
        ({"LINE_NO": "99", "PAT_ID": "8"}, "belong to different patients"),
        ({"NOTE_CSN": "9", "CSN": "1.23457E+10"}, "csn is in scientific notation"),
        ({"NOTE_CSN": "9", "format": "pdf"}, "format 'pdf' is not text, html or rtf"),
        ({"NOTE_CSN": "9", "format": f"Seen by {MARKER}"}, "format is not text"),
    ],
)
def test_a_faulty_export_is_refused(tmp_path, change, cause):
    with pytest.raises(MscError, match=cause):
        contents(FileSource([write(tmp_path / "export.csv", [*EXPORT, EXPORT[0] | change])]))


def test_line_numbers_may_have_gaps():
    rows = [{"note_id": "n", "patient_id": "p", "line": line, "text": f"{line} "} for line in (10, 1, 4, 2)]
    [notes] = join_lines([pa.Table.from_pylist(rows)], "here")
    assert notes["text"].to_pylist() == ["1 2 4 10 "]


@pytest.mark.parametrize("names", ["docs, diagnoses=billing", "docs.csv, diagnoses=export/billing.CSV"])
def test_a_folders_files_are_found_under_the_sites_names(tmp_path, monkeypatch, names):
    write(tmp_path / "docs.csv", EXPORT)
    write(tmp_path / "billing.csv", exports.DIAGNOSES)
    with pytest.raises(MscError, match="MSC_SOURCE_MAPPING"):
        FileSource([tmp_path])
    monkeypatch.setenv("MSC_SOURCE_MAPPING", f"{MAPPING}, notes={names}")
    assert contents(FileSource([tmp_path])) == LAYOUTS["site"][1]


def test_padding_never_gets_into_a_split_word(tmp_path):
    (tmp_path / "notes.csv").write_text("NOTE_CSN, PAT_ID, CSN, Note Type, LINE_NO, NOTE_TEXT\n1, 1, , , 1, asth\n")
    with pytest.raises(MscError, match="a space after its separators"):
        FileSource([tmp_path])


def test_what_an_export_lacks_in_the_setting_is_named(tmp_path, monkeypatch):
    path = write(tmp_path / "export.csv", EXPORT)
    for setting, cause in {
        "": "has no column note_id or patient_id or text. It has .*pat_id.*MSC_SOURCE_MAPPING",
        MAPPING.replace("line=LINE_NO", ""): "occurs more than once.*line=LINE_NO",
    }.items():
        monkeypatch.setenv("MSC_SOURCE_MAPPING", setting)
        with pytest.raises(MscError, match=cause):
            contents(FileSource([path]))
    monkeypatch.delenv("MSC_SOURCE_MAPPING")
    path.write_text("csn,patient_id,body\n")
    with pytest.raises(MscError, match="read as the table notes of your own layout"):
        FileSource([path])


def test_parquet_as_pandas_and_spark_write_it(tmp_path, monkeypatch):
    monkeypatch.delenv("MSC_SOURCE_MAPPING")
    notes = {"note_id": [1, 2], "patient_id": pa.array(["007", "007"]).dictionary_encode()}
    notes |= {"encounter_id": [10000000001.0, None], "text": pa.array(["a", "b"], pa.large_string())}
    (tmp_path / "notes.parquet").mkdir()
    pq.write_table(pa.table(notes), tmp_path / "notes.parquet" / "part-0.snappy.parquet")
    (tmp_path / "diagnoses.csv").write_text("encounter_id,code\n10000000001.0,I10\n")
    assert contents(FileSource([tmp_path])) == (
        [("1", "007", "10000000001", "", "a", False), ("2", "007", None, "", "b", False)],
        {"10000000001": ["10:I10"]},
    )
    with pytest.raises(MscError, match="stores its codes as numbers"):
        read_billing(FileSource([write(tmp_path / "dx.parquet", [{"encounter_id": 1, "code": 42}])]))


def test_parquet_numbers_are_read_exactly_or_refused(tmp_path, monkeypatch):
    def read(**columns):
        pq.write_table(pa.table({"note_id": [1], "patient_id": [1], "text": ["a"]} | columns), tmp_path / "n.parquet")
        return contents(FileSource([tmp_path / "n.parquet"]))[0][0][:3]

    def decimal(number):  # as Spark writes Oracle's NUMBER
        return pa.array([Decimal(number)], pa.decimal128(38, 10))

    monkeypatch.delenv("MSC_SOURCE_MAPPING")
    assert read(note_id=decimal(0), patient_id=decimal(10**20), line=decimal(1)) == ("0", str(10**20), None)
    assert read(encounter_id=[float("nan")]) == ("1", "1", None)
    for rounded in (pa.array([123456789012345678.0]), pa.array([123456789.0], pa.float32())):
        with pytest.raises(MscError, match=r"encounter_id .* last digits"):
            read(encounter_id=rounded)
    with pytest.raises(MscError, match="stores its codes as numbers"):
        read_billing(FileSource([write(tmp_path / "dx.parquet", [{"encounter_id": 1, "code": Decimal(42)}])]))


def test_code_systems_as_sites_spell_them_and_codes_without_one():
    def versions(codes, systems):
        return icd_versions(pa.array(codes), pa.array(systems, pa.string())).to_pylist()

    for version, systems in {
        9: ["9", "09", "9.0", "ICD9", "icd-9-cm", "ICD9CM", "I9C", "http://hl7.org/fhir/sid/icd-9-cm"],
        10: ["10", "ICD 10", "ICD-10-CM", "ICD10GM", "CIE-10", "I10", "urn:oid:2.16.840.1.113883.6.90"],
        None: ["SNOMED", "ICD10PCS", "ICD9Proc", "ICD-11", "CPT4", "19"],
    }.items():
        assert versions(["V3000"] * len(systems), systems) == [version] * len(systems)
    by_shape = {"428.0": 9, "042": 9, "V58.61": 9, "E849.0": 9, "E8490": 9, "i10": 10, "E119": 10, "E8770": 10}
    by_shape |= {"S72.001A": 10, "E8889": None, "38.9": None, "44054006": None, "diabetes": None}
    by_shape |= {"4280": 9, "6009": 9, "7054": 9, "48213": None}  # 7054 was 07054; 48213 is a site's own number
    assert versions(list(by_shape), [None] * len(by_shape)) == list(by_shape.values())


def test_an_id_that_is_a_number_keeps_its_split_and_any_other_has_its_own():
    numbers = id_numbers(pa.array(["123", "00123", "P-7", "123", "1" * 30])).tolist()
    assert numbers[0] == numbers[3] == 123
    assert len(set(numbers)) == 4
