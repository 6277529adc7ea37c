import json
from dataclasses import replace

import numpy as np

from msc_lib.coloring.result import NoteCodes
from msc_lib.document import notes_of
from msc_lib.icd.chapters import CHAPTER_RANGES
from msc_lib.passages.result import Passages
from msc_lib.render.jsonl import render_lines
from tests.render.examples import EVERY_LOOK, batch_of, marked, section


def test_a_line_has_every_field_and_tells_icd_9_codes_apart():
    note = marked("No [absent 390-459 I50.9 CHF]", [section(0, 6)])
    batch = batch_of([replace(note, chapters=["390-459"])])
    codes = NoteCodes(np.array([0, 0]), np.array([0, 1]), np.array([0.91, 0.5]), ["I50.9", "V58.61"], [10, 9])
    passages = Passages(*(np.array([value]) for value in (0, 0, 6, CHAPTER_RANGES.index("390-459"), 0.97)))
    [line] = render_lines(["17"], replace(batch, coloring=replace(batch.coloring, codes=codes), passages=passages))
    assert json.loads(line) == json.loads(
        """{"note_id": "17", "chapters": ["390-459"],
            "codes": [{"code": "I50.9", "probability": 0.91}, {"code": "V58.61", "probability": 0.5, "icd_version": 9}],
            "segments": [{"start": 3, "end": 6, "chapter": "390-459", "score": 0.9, "negated": true,
                          "kind": "problem", "code": "I50.9", "assertion": "absent"}],
            "passages": [{"start": 0, "end": 6, "chapter": "390-459", "score": 0.97}],
            "sections": [{"start": 0, "end": 6, "header_start": null, "header_end": null, "topic": "plan",
                          "score": 0.9, "parent": null}]}"""
    )


def test_each_note_gets_its_own_rows_of_the_columns():
    nested = marked(EVERY_LOOK, [section(0, 30, (0, 3)), section(7, 30, (7, 14), "other", parent=0)])
    notes = [marked(""), replace(nested, chapters=["240-279", "390-459"]), marked("Well."), nested]
    assert notes_of(batch_of(notes)) == notes


def test_only_a_converted_note_has_its_text_and_lines_are_ascii():
    lines = render_lines(["é\x9b", "2"], batch_of([marked("Fièvre\x9b"), marked("Well.")]), converted=[True, False])
    assert all(line.isascii() for line in lines)
    records = [json.loads(line) for line in lines]
    assert [(each["note_id"], each.get("text")) for each in records] == [("é\x9b", "Fièvre\x9b"), ("2", None)]
