"""`msc annotate`, with no service."""

import json
import subprocess
import sys

import pytest

from tests.inputs.presets import write_models
from tests.stack.harness import msc

pytestmark = pytest.mark.slow

NOTE = "PAST MEDICAL HISTORY:\nCongestive heart\nfailure — µg 🫀. No pneumonia.\n\nPLAN:\nRest.\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cli")
    write_models(folder / "models", "default")
    (folder / "note.txt").write_text(NOTE)
    return folder


def annotate(folder, *arguments):
    return msc("annotate", *arguments, "--models", folder / "models")


def test_a_note_gives_one_result_however_windows_saved_it(folder):
    saved = {"lf": NOTE, "crlf": NOTE.replace("\n", "\r\n"), "cr": NOTE.replace("\n", "\r")}
    (folder / "saved").mkdir()
    for name, text in saved.items():
        (folder / "saved" / f"{name}.TXT").write_bytes(text.encode("utf-8-sig"))

    records = [json.loads(line) for line in annotate(folder, folder / "saved", "--format", "jsonl").stdout.splitlines()]

    assert {record["note_id"] for record in records} == saved.keys()
    for record in records:
        text = saved[record["note_id"]]
        segments = [(text[s["start"] : s["end"]].split()[-1], s["chapter"], s["negated"]) for s in record["segments"]]
        assert segments == [("failure", "390-459", False), ("pneumonia", "460-519", True)]
        assert [section["topic"] for section in record["sections"]] == ["past_medical_history", "plan"]


@pytest.mark.parametrize(("output_format", "sign"), [("html", "<!doctype html>"), ("terminal", "Circulatory")])
def test_the_other_formats_show_the_note(folder, output_format, sign):
    shown = annotate(folder, folder / "note.txt", "--format", output_format).stdout
    assert sign.lower() in shown.lower()
    assert "pneumonia" in shown


def test_annotating_imports_no_training_library(folder):
    command = [sys.executable, "-X", "importtime", "-c", "from msc_lib.cli.main import main; main()"]
    arguments = ["annotate", folder / "note.txt", "--models", folder / "models"]
    report = subprocess.run([*command, *arguments], capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "numba" in imported
    assert not imported & {"torch", "sklearn", "gensim", "airflow"}


def test_a_terminal_that_is_not_utf8_still_shows_the_note(folder):
    shown = msc("annotate", folder / "note.txt", "--models", folder / "models", PYTHONIOENCODING="ascii")
    assert " ? ?g ?. No pneumonia" in shown.stdout


def test_a_file_that_is_no_note_ends_the_command_with_one_line(folder, tmp_path):
    (tmp_path / "odd.txt").write_bytes(NOTE.encode("utf-16"))
    refused = annotate(folder, tmp_path / "odd.txt")
    assert (refused.returncode, refused.stdout, refused.stderr.count("\n")) == (1, "", 1)
    assert "not UTF-8" in refused.stderr


def test_with_no_stack_the_built_in_models_annotate(folder, tmp_path):
    shown = msc("annotate", folder / "note.txt", "--format", "jsonl", MSC_HOME=str(tmp_path))
    assert ("J18.9", "absent") in [(each["code"], each["assertion"]) for each in json.loads(shown.stdout)["segments"]]


@pytest.mark.parametrize("output_format", ["terminal", "jsonl", "html"])
def test_no_escape_code_in_a_note_or_an_id_reaches_the_terminal(tmp_path, output_format):
    codes = "\x1b]0;title\x07\x9b2J\x7f"
    (tmp_path / f"a{codes}.txt").write_text(f"PLAN{codes}:\nPneumonia {codes}")
    (tmp_path / "discharge.csv").write_text("note_id,subject_id,hadm_id,text\nb\x9b2J,1,1, \nc\x9b2J,1,1,Rest.\n")
    shown = msc("annotate", *tmp_path.iterdir(), "--format", output_format, MSC_HOME=str(tmp_path / "none"))
    assert (shown.returncode, shown.stderr.count("is left out")) == (0, 1)
    assert not set(shown.stdout + shown.stderr) & set("\x1b\x07\x9b\x7f")
