import os

import pytest

from msc_lib.errors import MscError
from msc_lib.sources.note_files import read_notes
from msc_lib.text.batch import MAX_NOTE_CHARACTERS

TABLE = "row_id,subject_id,hadm_id,category,iserror,text\n1,1,1,ECG,,fine\n2,1,1,ECG,1,x\n3,1,1,ECG,, \n"


def folder_of(path, files):
    for name, content in files.items():
        (path / name).parent.mkdir(exist_ok=True)
        (path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def notes(*paths, on_skip=lambda note_id, reason: None):
    return [(row["note_id"], row["text"]) for batch in read_notes(paths, on_skip) for row in batch.to_pylist()]


def test_a_folders_notes_are_read_exactly_whatever_lies_beside_them(tmp_path):
    files = {"b.TXT": "\ufeffone\r\ntwo\r", "a.txt": "", os.fsdecode(b"caf\xe9.txt"): "hadm_id,100\nµg"}
    folder_of(tmp_path, files | {"index.csv": "file,label\n", "._a.txt": b"\0\5"})
    assert notes(tmp_path) == [("a", ""), ("b", "one\r\ntwo\r"), ("caf\\xe9", "hadm_id,100\nµg")]


def test_notes_of_one_name_are_told_apart_by_their_paths(tmp_path):
    folder_of(tmp_path, {"a/note.txt": "one", "b/note.txt": "two"})
    assert dict(notes(tmp_path / "a", tmp_path / "b")) == {
        f"{tmp_path}/a/note.txt": "one",
        f"{tmp_path}/b/note.txt": "two",
    }


@pytest.mark.parametrize("name", ["NOTEEVENTS.csv", "noteevents.tsv", "NOTE/noteevents.csv"])
def test_a_mimic_folder_gives_its_notes_and_not_its_licence(tmp_path, name):
    skipped = {}
    folder_of(tmp_path, {name: TABLE, "LICENSE.txt": "Terms"})
    assert notes(tmp_path, on_skip=skipped.__setitem__) == [("1", "fine")]
    assert skipped == {"2": "marked as an error", "3": "no text"}


@pytest.mark.parametrize(
    ("files", "given", "cause"),
    [
        ({"a.txt": "µg".encode("cp1252")}, "", "not UTF-8"),
        ({"a.txt": "fever".encode("utf-16-le")}, "", "NUL bytes"),
        ({"export.txt": TABLE.replace(",", "\t")}, "", "a table of notes, not one note"),
        ({"NOTEEVENTS.csv.zip": "PK", "LICENSE.txt": "Terms"}, "", "is named for a table"),
        ({"patient/a.txt": "fever"}, "", "holds no note"),
        ({"a.docx": "PK"}, "a.docx", "neither a note"),
        ({}, "a.txt", "There is no file or folder"),
    ],
)
def test_what_is_no_note_is_refused_with_the_cause(tmp_path, files, given, cause):
    with pytest.raises(MscError, match=cause):
        notes(folder_of(tmp_path, files) / given)


def test_the_limit_counts_characters_and_a_huge_file_is_not_read(tmp_path):
    note = tmp_path / "a.txt"
    note.write_text("😀" * MAX_NOTE_CHARACTERS, "utf-8-sig")
    assert len(notes(note)[0][1]) == MAX_NOTE_CHARACTERS
    note.write_bytes(b"x" * (MAX_NOTE_CHARACTERS + 1))
    for size in (MAX_NOTE_CHARACTERS + 1, 1 << 40):
        os.truncate(note, size)
        with pytest.raises(MscError, match="longer than 10,000,000 characters"):
            notes(note)
    note.unlink()


@pytest.mark.parametrize("ending", [".txt", ".csv", ".pdf", "/", "/gone"])
def test_an_error_shows_the_escape_codes_in_a_file_name_as_text(tmp_path, ending):
    path = tmp_path / f"a\x1b]0;title\x07\x9b2J{ending}"
    if ending == "/":
        path.mkdir()
    elif ending != "/gone":
        path.write_bytes(b"\xff")
    with pytest.raises(MscError) as caught:
        list(read_notes([path], print))
    assert r"a\x1b]0;title\x07\x9b2J" in str(caught.value)
