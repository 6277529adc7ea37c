import re
from collections import defaultdict
from pathlib import Path

import pyarrow as pa
import pytest

from msc_lib.errors import MscError
from msc_lib.icd.chapters import NO_CHAPTER
from msc_lib.icd.codes import chapter_of
from msc_lib.sources.file_source import FileSource
from msc_lib.synthetic.conditions import CONDITIONS
from msc_lib.synthetic.folder import write_folder


def corpus(folder: Path, notes: int, **options) -> tuple[list[dict], list[dict]]:
    write_folder(folder, notes, **options)
    source = FileSource([folder])
    return pa.Table.from_batches(source.notes()).to_pylist(), pa.Table.from_batches(source.diagnoses()).to_pylist()


def test_both_codes_of_a_condition_lie_in_one_chapter():
    assert [c.icd10 for c in CONDITIONS if chapter_of(c.icd9, 9) != chapter_of(c.icd10, 10)] == []


@pytest.mark.parametrize(("mimic", "placeholder", "versions"), [(3, "[**", {9}), (4, "___", {9, 10})])
def test_notes_go_with_their_codes_in_every_chapter(tmp_path, mimic, placeholder, versions):
    notes, diagnoses = corpus(tmp_path, 2000, mimic=mimic)
    assert len(notes) == 2000
    assert {chapter_of(row["code"], row["icd_version"]) for row in diagnoses} == {*range(17), NO_CHAPTER}
    assert {row["icd_version"] for row in diagnoses if row["code"]} == versions
    assert any(note["encounter_id"] is None for note in notes)
    assert placeholder in notes[0]["text"]
    assert max(len(line) for note in notes for line in (note["text"] or "").splitlines()) <= 72

    stays = defaultdict(str)
    for note in notes:
        stays[note["encounter_id"]] += re.sub(r"\s", " ", note["text"] or "").lower()
    names = {code: c.terms["name"] for c in CONDITIONS for code in (c.icd9, c.icd10)}
    for row in diagnoses:
        if chapter_of(row["code"], row["icd_version"]) >= 0:
            assert any(name.lower() in stays[row["encounter_id"]] for name in names[row["code"]])


def test_mimic3_has_its_quirks(tmp_path):
    notes, diagnoses = corpus(tmp_path, 3000)
    assert any(note["is_error"] for note in notes)
    assert {None, " \n"} <= {note["text"] for note in notes}
    assert any(row["code"] is None for row in diagnoses)
    assert {note["encounter_id"] for note in notes} - {row["encounter_id"] for row in diagnoses} - {None}
    assert ",Physician ," in (tmp_path / "NOTEEVENTS.csv").read_text()


def test_a_larger_corpus_starts_with_the_smaller_and_another_seed_shares_no_id(tmp_path):
    small, _ = corpus(tmp_path / "small", 50)
    assert corpus(tmp_path / "large", 80)[0][:50] == small
    other, _ = corpus(tmp_path / "other", 50, seed=99)
    for column in ("note_id", "patient_id", "text"):
        assert not {note[column] for note in small} & {note[column] for note in other}


def test_files_are_never_overwritten(tmp_path):
    (tmp_path / "NOTEEVENTS.csv").write_text("real")
    with pytest.raises(MscError, match="not an empty folder"):
        write_folder(tmp_path, 10)
    assert (tmp_path / "NOTEEVENTS.csv").read_text() == "real"


def test_a_folder_that_cannot_be_made_is_explained(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(MscError, match="Not a directory"):
        write_folder(tmp_path / "file" / "notes", 10)
