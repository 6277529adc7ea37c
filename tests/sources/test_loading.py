import csv
from pathlib import Path

import pytest
from pydantic import SecretStr

from msc_lib.errors import MscError
from msc_lib.postgres.database import Database
from msc_lib.sources.file_source import FileSource
from msc_lib.sources.loading import load_files, load_samples
from msc_lib.synthetic.folder import write_folder

pytestmark = pytest.mark.services

MARKER = "zq7marker"
AWKWARD = f'<script> "{MARKER}" \\N \\\t\r\n\\.\nµg İ 😀 '


def query(url: str, statement: str) -> list[tuple]:
    with Database(SecretStr(url), "test").transaction() as transaction:
        return [tuple(row) for row in transaction.rows(statement)]


def folder_of(path: Path, notes: list[tuple], code: str = "042") -> Path:
    path.mkdir()
    with (path / "NOTEEVENTS.csv").open("w", newline="", encoding="utf-8") as file:
        header = ("SUBJECT_ID", "HADM_ID", "CATEGORY", "ROW_ID", "TEXT", "CHARTDATE")
        csv.writer(file).writerows([header, *((1, 1, "Physician ", *note, "2150-01-31")[:6] for note in notes)])
    (path / "DIAGNOSES_ICD.csv").write_text(f"HADM_ID,SEQ_NUM,ICD9_CODE\n1,1,{code}\n1,,\n")
    return path


def contents(url: str) -> list[list[tuple]]:
    return [query(url, f"SELECT * FROM mimiciii.{table} ORDER BY 1, 4") for table in ("noteevents", "diagnoses_icd")]


def test_text_arrives_exactly_and_the_reader_role_can_read_it(tmp_path, source_owner_url, connections):
    load_files(source_owner_url, [folder_of(tmp_path / "a", [(1, AWKWARD), (2, "")])])
    statement = "SELECT text, category, chartdate::text FROM mimiciii.noteevents ORDER BY row_id"
    assert query(connections.source_url.get_secret_value(), statement) == [
        (AWKWARD, "Physician ", "2150-01-31 00:00:00"),
        (None, "Physician ", "2150-01-31 00:00:00"),
    ]


def test_mimic4_arrives_as_the_csv_source_reads_it(tmp_path, source_owner_url):
    write_folder(tmp_path, 200, mimic=4)
    load_files(source_owner_url, [tmp_path])
    assert not any(file.added for file in load_files(source_owner_url, [tmp_path]))
    source = FileSource([tmp_path])
    notes = query(
        source_owner_url,
        "SELECT note_id, text FROM mimiciv_note.discharge UNION ALL SELECT note_id, text FROM mimiciv_note.radiology",
    )
    assert sorted(notes) == sorted(
        (row["note_id"], row["text"]) for batch in source.notes() for row in batch.to_pylist()
    )
    assert query(source_owner_url, "SELECT count(*) FROM mimiciv_hosp.diagnoses_icd") == [
        (sum(map(len, source.diagnoses())),)
    ]


def test_loading_again_adds_only_what_is_new(tmp_path, source_owner_url):
    first = folder_of(tmp_path / "a", [(1, AWKWARD), (2, "")])
    load_files(source_owner_url, [first])
    before = contents(source_owner_url)
    assert [(file.rows, file.added) for file in load_files(source_owner_url, [first])] == [(2, 0), (2, 0)]
    assert contents(source_owner_url) == before
    more = folder_of(tmp_path / "b", [(2, ""), (3, "new")])
    assert [file.added for file in load_files(source_owner_url, [more])] == [1, 0]


@pytest.mark.parametrize(
    ("notes", "code", "cause"),
    [
        ([(5, "new"), (1, f"{MARKER} changed")], "042", "row_id 1 in .* differs"),
        ([(5, "new")], "0389", "hadm_id 1 and seq_num 1 in .* differs"),
        ([(5, MARKER), (5, f"{MARKER} too")], "042", r"occurs twice.*\(5\)"),
        ([(5, "new"), (6, f"{MARKER}\x00")], "042", "Note 6 .* NUL"),
        ([(5, MARKER, "1/2/2150")], "042", "row 1: chartdate is not of the form"),
    ],
)
def test_a_failed_load_changes_nothing_and_quotes_no_note(tmp_path, servers, source_owner_url, notes, code, cause):
    load_files(source_owner_url, [folder_of(tmp_path / "a", [(1, AWKWARD)])])
    before = contents(source_owner_url)
    with pytest.raises(MscError, match=cause) as raised:
        load_files(source_owner_url, [folder_of(tmp_path / "b", notes, code)])
    assert contents(source_owner_url) == before
    (log,) = servers.home.path.rglob("postgres*.log")
    assert MARKER not in str(raised.value) + log.read_text()


def test_a_failed_first_load_leaves_no_table(tmp_path, source_owner_url):
    with pytest.raises(MscError, match="occurs twice"):
        load_files(source_owner_url, [folder_of(tmp_path / "a", [(1, "a"), (1, "b")])])
    assert query(source_owner_url, "SELECT to_regnamespace('mimiciii')") == [(None,)]


def test_samples_give_way_to_the_first_load_that_succeeds(tmp_path, source_owner_url):
    forgotten = []
    load_samples(source_owner_url, 30)
    load_samples(source_owner_url, 30, mimic=4)
    samples = contents(source_owner_url)

    def load(name: str, notes: list[tuple]) -> None:
        load_files(source_owner_url, [folder_of(tmp_path / name, notes)], forget_samples=lambda: forgotten.append(name))

    with pytest.raises(MscError):
        load("bad", [(1, "\x00")])
    assert contents(source_owner_url) == samples
    load("first", [(1, "mine")])
    load("second", [(2, "mine too")])
    assert forgotten == ["first"]
    assert [row[-1] for row in contents(source_owner_url)[0]] == ["mine", "mine too"]
    assert query(source_owner_url, "SELECT count(*) FROM mimiciv_note.discharge") == [(0,)]
    with pytest.raises(MscError, match="another folder for the demo"):
        load_samples(source_owner_url, 30)


def test_samples_stay_when_their_results_cannot_be_dropped(tmp_path, source_owner_url):
    def fail() -> None:
        raise MscError("the store is down")

    load_samples(source_owner_url, 30)
    with pytest.raises(MscError, match="store is down"):
        load_files(source_owner_url, [folder_of(tmp_path / "a", [(1, "mine")])], forget_samples=fail)
    assert len(contents(source_owner_url)[0]) == 30
