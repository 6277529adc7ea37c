import json
from dataclasses import replace

from msc_lib.document import Code, Passage, notes_of
from msc_lib.render.jsonl import render_line
from tests.render.examples import EVERY_LOOK, batch_of, marked, section


def test_a_line_has_every_field_and_tells_icd_9_codes_apart():
    note = marked("No [absent 390-459 I50.9 CHF]", [section(0, 6)])
    note = replace(note, chapters=["390-459"], codes=[Code("I50.9", 0.91, 10), Code("V58.61", 0.5, 9)])
    note.passages.append(Passage("No CHF", 0, 6, "390-459", 0.97))
    assert json.loads(render_line("17", note)) == json.loads(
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
