import re
import time
import tomllib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from msc_lib.assertion.finder import explain_assertions, find_assertions
from msc_lib.assertion.rules import read_rules
from msc_lib.parsed import ParsedNotes
from msc_lib.sections.serving import builtin_labeler, open_labeler
from msc_lib.text.batch import TextBatch
from msc_lib.text.tokens import tokenize

SIGNS = "+-?!^"  # in the order of ASSERTIONS
MARKED = re.compile(r"\{([-+?!^])(&?)([^}]*)\}")
LABELER = open_labeler(builtin_labeler())


def phrases_by_kind() -> dict[str, list[str]]:
    _, *kinds = Path(__file__).with_name("phrases.txt").read_text("utf-8").split("\n## ")
    return {
        heading: [line.replace("\\n", "\n").replace("\\r", "\r").replace("\\t", "\t") for line in lines]
        for heading, *lines in (kind.strip().split("\n") for kind in kinds)
    }


PHRASES = phrases_by_kind()


def parse(marked: Sequence[str], with_sections: bool = True) -> tuple[ParsedNotes, np.ndarray, np.ndarray, np.ndarray]:
    batch = TextBatch([MARKED.sub(r"\3", each) for each in marked])
    sections = LABELER.label(batch, [""] * len(batch)) if with_sections else None
    notes = ParsedNotes(batch, tokenize(batch), sections)
    spans, removed = [], 0
    for match in MARKED.finditer("".join(marked)):
        spans.append((match.start() - removed, match.start() - removed + len(match[3]), not match[2]))
        removed += len(match[0]) - len(match[3])
    start, end, is_problem = np.array(spans, np.int64).reshape(-1, 3).T
    starts = batch.bounds[notes.note] + notes.tokens.start
    return notes, np.searchsorted(starts, start), np.searchsorted(starts, end), is_problem.astype(np.bool_)


def as_read(marked: Sequence[str], with_sections: bool = True) -> list[str]:
    """The notes, marked with the assertions that are found."""
    found = iter(find_assertions(*parse(marked, with_sections)))
    return [MARKED.sub(lambda match: f"{{{SIGNS[next(found)]}{match[2]}{match[3]}}}", each) for each in marked]


@pytest.mark.parametrize("kind", PHRASES)
def test_phrases(kind: str) -> None:
    assert as_read(PHRASES[kind]) == PHRASES[kind]


@pytest.mark.parametrize("line_break", ["\r\n", "\r"])
def test_any_line_break_reads_alike(line_break: str) -> None:
    marked = [re.sub("\r?\n", line_break, each) for kind in PHRASES.values() for each in kind if "\n" in each]
    assert as_read(marked) == marked


def test_sections_may_be_missing() -> None:
    marked = [each for kind in PHRASES.values() for each in kind if "FAMILY HISTORY" not in each]
    assert as_read(marked, with_sections=False) == marked


def test_no_notes_and_no_mentions() -> None:
    assert as_read([]) == []
    assert as_read(["", "No."]) == ["", "No."]


def test_a_list_of_any_length() -> None:
    marked = ["Denies " + "{-fever}, " * 5000 + "or {-cough}."]
    assert as_read(marked) == marked


def test_it_says_which_rule_fired() -> None:
    notes = parse(["No {-fever}. {+Gout}.\n\nFAMILY HISTORY:\nSee chart.\n\n{^Asthma}."])
    assert explain_assertions(*notes) == [("absent", "english.denial"), ("present", "default"), ("family", "section")]


def test_other_rules() -> None:
    german = """
        lists.kein = "kein keine keinen"
        rules.denial = {after = "absent", reach = "clause", cues = ["{kein}"]}
        rules.turn = {stops = "clause", cues = ["aber"]}
    """
    found = explain_assertions(
        *parse(["Kein {-Fieber}, aber {+Husten}."]), read_rules({"german": tomllib.loads(german)})
    )
    assert found == [("absent", "german.denial"), ("present", "default")]


def test_a_misspelled_key_is_refused() -> None:
    with pytest.raises(ValueError, match=r"german\.turn has the key 'stop'"):
        read_rules({"german": {"rules": {"turn": {"stop": "clause", "cues": ["aber"]}}}})


PIECES = ["no", "not", "ruled out", "was", "negative", "for", "but", "if", "mother", "denies", "1)", "yes", "x"]
PIECES += [*",:.?()[]-+\n", *["{+fever}"] * 5]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=8).map(" ".join), max_size=4))
def test_a_note_is_judged_alone(marked: list[str]) -> None:
    assert as_read(marked) == [as_read([each])[0] for each in marked]


@pytest.mark.parametrize("piece", ["no {+gout} ", "{+gout} was ruled out ", "( {+gout} ", "(1) {+gout} ", "no:\n"])
def test_time_is_linear(piece: str) -> None:
    def seconds(repeats: int) -> float:
        mentions = parse([piece * repeats], with_sections=False)
        start = time.process_time()
        find_assertions(*mentions)
        return time.process_time() - start

    seconds(1)
    assert seconds(40_000) < 30 * seconds(4_000) + 0.05
