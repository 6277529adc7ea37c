import pytest

from msc_lib.cli.check import check
from msc_lib.errors import MscError
from msc_lib.results.migrations import migrate
from msc_lib.sources import survey
from msc_lib.sources.database_source import open_source
from msc_lib.sources.database_tables import SourceSchemas
from msc_lib.sources.loading import load_files
from tests.pipeline import execute
from tests.sources.exports import EXPORT, MAPPING, MARKER, write, write_export, write_omop


def test_files_are_described_without_their_text(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("MSC_SOURCE_MAPPING", MAPPING)
    check([write_export(tmp_path)])
    printed = capsys.readouterr().out
    for found in ("4, of 3 patients and 2 encounters", "Phone 2", "html 1", "no text 1", "75.0% are well-formed"):
        assert found in printed
    assert "SNOMED CT 1" in printed
    assert "100.0% of these notes' encounters" in printed
    assert MARKER not in printed

    with pytest.raises(MscError, match=r"no notes in \S+diagnoses.csv"):
        check([tmp_path / "diagnoses.csv"])

    with monkeypatch.context() as patch:  # a sample may lack rows that the source has
        patch.setitem(survey._MOST_ROWS, "notes", 3)
        check([write(tmp_path / "export.csv", [EXPORT[0] | {"LINE_NO": line} for line in "1243"])])

    write(tmp_path / "diagnoses.csv", [{"CSN": "010000000001", "code": "I10"}])
    with pytest.raises(MscError, match="No encounter of the notes has a diagnosis"):
        check([tmp_path])


@pytest.mark.services
def test_each_service_is_tried_whatever_the_others_do(tmp_path, connections, source_owner_url, monkeypatch, capsys):
    for name in ("source", "results", "store"):
        monkeypatch.setenv(f"MSC_{name.upper()}_URL", getattr(connections, f"{name}_url").get_secret_value())
    monkeypatch.setenv("MSC_HOME", str(tmp_path / "no stack"))
    with pytest.raises(MscError, match="msc_source and msc_results failed"):
        check()
    printed = capsys.readouterr().out
    assert all(each in printed for each in ("no table of notes", "Run `msc migrate`", "written, read and deleted"))

    migrate(connections)
    load_files(source_owner_url, [write_omop(tmp_path)])
    check()
    printed = capsys.readouterr().out
    assert all(each in printed for each in ("OMOP", "Discharge summary 1", "75.0% are well-formed", "SNOMED 1"))
    assert MARKER not in printed

    monkeypatch.setitem(survey._MOST_ROWS, "notes", 3000)
    execute(
        source_owner_url,
        """INSERT INTO msc_load.note (note_id, person_id, note_source_value, note_text)
           SELECT n, n, CASE WHEN n > 10000 THEN 'Late' END, 'a' FROM generate_series(4, 20000) n;
           ANALYZE msc_load.note""",
    )
    check()
    printed = capsys.readouterr().out
    assert "about 20,000 rows" in printed
    assert "Late" in printed


@pytest.mark.services
def test_a_role_needs_only_the_columns_that_are_read(connections, source_owner_url):
    execute(
        source_owner_url,
        """CREATE SCHEMA "CDM";
           CREATE TABLE "CDM"."NOTE" AS SELECT 1 "NOTE_ID", 5 "PERSON_ID", '901.0' "NOTE_CLASS_CONCEPT_ID",
                                               'a' "NOTE_TEXT", 'Dr. Who' "AUTHOR";
           CREATE TABLE "CDM"."CONCEPT" AS SELECT 901 "CONCEPT_ID", 'Consult' "CONCEPT_NAME", 'LOINC' "VOCABULARY_ID",
                                                  '11488-4' "CONCEPT_CODE";
           REVOKE SELECT ON "CDM"."NOTE" FROM source_reader;
           GRANT SELECT ("NOTE_ID", "PERSON_ID", "NOTE_CLASS_CONCEPT_ID", "NOTE_TEXT") ON "CDM"."NOTE"
               TO source_reader""",
    )
    with open_source(connections, SourceSchemas()) as source:
        assert ("  categories", "Consult 1") in survey.survey_database(source)
