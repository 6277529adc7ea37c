"""Header F1 on fictional notes in the layouts of MIMIC-III's 15 note categories, all model-written and model-labelled.

`%% Category` opens a note, and «Header=topic» marks a top-level header, with no topic where it is open to doubt. As in
the corpora's scorer, a marked header may be found at any level, and any other top-level header is an error.
A note's title, a form's fields and the systems under `O:` are not marked. Work on the finder with `tuning.txt`
in view. `held_out.txt` is for totals only.
"""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from msc_lib.sections.result import ABSENT, SectionLabeler
from msc_lib.text.batch import TextBatch

_MARK = re.compile(r"«([^=]+)=(\w*)»")


class Scores(NamedTuple):
    header_f1: float
    topic_accuracy: float
    matched_as_subsection: float
    headers: int
    errors: list[str]


def read_notes(half: str) -> list[tuple[str, str]]:
    """Each note's category and marked text."""
    parts = re.split(r"^%% (.*)\n", Path(__file__).with_name(f"{half}.txt").read_text("utf-8"), flags=re.M)
    return list(zip(parts[1::2], parts[2::2], strict=True))


def score_layouts(labeler: SectionLabeler, half: str, line_break: str = "\n") -> Scores:
    count, errors = Counter[str](), []
    for category, written in read_notes(half):
        marked = written.replace("\n", line_break)
        text = _MARK.sub(r"\1", marked)
        found = labeler.label(TextBatch([text]), [category])
        unmatched = {
            row: slice(*span) for row, span in enumerate(zip(found.header_start, found.header_end, strict=True))
        }
        for mark in _MARK.finditer(marked):
            start = len(_MARK.sub(r"\1", marked[: mark.start()]))
            row = next(
                (row for row, at in unmatched.items() if at.start < start + len(mark[1]) and start < at.stop), None
            )
            count["gold"] += 1
            if row is None:
                errors.append(f"{category}: missed {mark[1]}")
                continue
            del unmatched[row]
            topic = found.topics[found.topic[row]]
            count.update(
                found=1, nested=int(found.parent[row] != ABSENT), labelled=bool(mark[2]), right=topic == mark[2]
            )
            if mark[2] not in ("", topic):
                errors.append(f"{category}: {mark[1]} is not {topic}")
        extra = [text[at] for row, at in unmatched.items() if at.start != ABSENT and found.parent[row] == ABSENT]
        count["extra"] += len(extra)
        errors += [f"{category}: extra {header}" for header in extra]
    f1 = 2 * count["found"] / (count["found"] + count["extra"] + count["gold"])
    return Scores(f1, count["right"] / count["labelled"], count["nested"] / count["found"], count["gold"], errors)
