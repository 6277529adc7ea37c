"""Awkward files and notes, through `msc annotate` and `msc train`."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest

from msc_lib.synthetic.folder import write_folder
from tests.inputs.presets import HEART, write_models, write_plain_corpus
from tests.stack.harness import msc

pytestmark = pytest.mark.slow

# A child's peak starts at its parent's size, so a small process stands between the test and the command.
PEAK_OF_COMMAND = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def test_files_from_windows_give_the_model_and_the_results_of_the_clean_ones(tmp_path):
    write_folder(clean := tmp_path / "clean", 80)
    saved = [tmp_path / file.name.lower() for file in clean.iterdir()]
    for file, copy in zip(clean.iterdir(), saved, strict=True):
        with file.open(newline="") as source, copy.open("w", newline="", encoding="utf-8-sig") as target:
            header, *rows = csv.reader(source)
            csv.writer(target, delimiter=";").writerows([["Export"], [name.lower() for name in header], *rows, []])

    def results(out, *paths):
        trained = msc("train", "sections", *paths, "--out", out, "--refit", "-p", "sample_megabytes=")
        assert trained.returncode == 0, trained.stderr
        return msc("annotate", *paths, "--models", out, "--format", "jsonl").stdout.splitlines()

    expected = results(tmp_path / "a", clean)
    assert len(expected) > 70
    assert results(tmp_path / "b", *saved) == expected


def test_a_note_of_three_megabytes_is_annotated_whole_in_bounded_memory(tmp_path, preset):
    text = f"PLAN:\n{HEART}\n" * 25_000
    (tmp_path / "long.txt").write_text(text)
    command = [Path(sys.executable).with_name("msc"), "annotate", tmp_path / "long.txt", "--format", "jsonl"]
    command += ["--models", write_models(tmp_path, preset)]

    line, peak_kilobytes = subprocess.check_output([sys.executable, "-c", PEAK_OF_COMMAND, *command]).splitlines()

    record = json.loads(line)
    assert len(text) > 3_000_000
    assert (len(record["sections"]), record["sections"][-1]["end"]) == (25_000, len(text))
    assert record["segments"][-1]["end"] > len(text) - len(HEART)
    assert int(peak_kilobytes) < 800_000


def test_word_vectors_of_the_wrong_width_are_named_and_leave_no_model(tmp_path):
    write_plain_corpus(tmp_path)
    (vectors := tmp_path / "vectors.txt").write_text("1 3\npneumonia 0.1 0.2 0.3\n")
    out = tmp_path / "models"
    refused = msc("train", "colorer", tmp_path, "--out", out, "--preset", "paper", "-p", f"word_vectors={vectors}")
    assert refused.returncode == 1
    assert "are 3 wide" in refused.stderr.splitlines()[-1]
    assert not any(out.iterdir())
