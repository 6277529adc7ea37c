"""The lexicon: the table of known headers as arrays, for compiled code. An entry is one header's index into them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msc_lib.sections.table import Entry, HeaderTable, Role
from msc_lib.sections.topics import OTHER, TOPIC_NAMES
from msc_lib.text.key_index import Buckets, KeyIndex
from msc_lib.text.words import Words

# The roles of a header. The docstring of `acceptance.py` gives an example of each.
UNKNOWN, SECTION, DETAIL, PART, FIELD, PROSE = map(int, Role)
# When a section holds a header of another topic as a subsection. `IF_WEAKER`: when the layout suggests so.
NEVER, IF_WEAKER, ALWAYS = range(3)
PARTS = -1  # the last column of `Columns.holds`, for organ systems and other headers with no topic of their own
# As in `table.Entry`, with only the usual topic.
ENTRY = np.dtype(
    [("heading_of", np.int32), ("sign_of", np.int32), ("topic", np.int16), ("role", np.int8), ("corrected", np.bool_)],
    align=True,
)
_MOST_WORDS_UNLESS_KNOWN = 9
_USUAL_ODDS = 1.5  # log-odds in favor of the first of a header's topics

_HOLDS_PARTS = """physical_exam review_of_systems assessment plan course_of_care procedural_findings microscopic_exam
    pathologic_specimens procedure_description"""
_MAY_HOLD_PARTS = """ancillary_data past_medical_history family_history social_history discharge_disposition diagnoses
    discharge_diagnoses medications discharge_medications intraoperative_pathology_exam"""
# For example, `IMPRESSION:` among quoted results is part of those results.
_MAY_HOLD = {
    "ancillary_data": """assessment procedural_findings indications procedure_description procedures_performed
        history_of_present_illness pathologic_specimens microscopic_exam diagnoses physical_exam""",
    "assessment": "diagnoses ancillary_data",
    "course_of_care": "ancillary_data diagnoses procedures_performed assessment",
    "discharge_medications": "medications",
    "plan": "ancillary_data medications procedures_performed",
    "procedural_findings": "ancillary_data physical_exam",
    "pathologic_specimens": "physical_exam",
    "review_of_systems": "allergies",
}


class Columns(NamedTuple):
    spellings: Buckets  # of their hashes
    entries: NDArray[np.void]  # rows of ENTRY. The last is for unknown headers, so ABSENT is a valid index
    holds: NDArray[np.int8]  # enclosing topic x enclosed topic: NEVER, IF_WEAKER or ALWAYS
    most_words: int


class Lexicon:
    def __init__(self, table: HeaderTable) -> None:
        listed = list(table.entries)
        hashes = Words.of(listed).hashes
        order = np.argsort(hashes)
        self.topics = table.topics
        self.headers = [listed[index] for index in order.tolist()]
        entries = [*(table.entries[header] for header in self.headers), Entry(Role.UNKNOWN)]
        # Thousands of headers share a few dozen meanings, so each meaning is worked out once.
        meanings = {entry: index for index, entry in enumerate(dict.fromkeys(entries))}
        meaning = np.array([meanings[entry] for entry in entries])
        choices = np.array([[not entry.topics or topic in entry.topics for topic in self.topics] for entry in meanings])
        usual = [self.topics.index(entry.topics[0]) if entry.topics else OTHER for entry in meanings]
        priors = np.where(choices, 0, -np.inf).astype(np.float32)
        priors[np.arange(len(meanings)), usual] += [_USUAL_ODDS * bool(entry.topics) for entry in meanings]
        self.log_priors: NDArray[np.float32] = priors[meaning]  # entries x topics
        self.certain: NDArray[np.bool_] = (choices.sum(axis=1) == 1)[meaning]  # the header has one topic
        rows = [
            (entry.heading_of, entry.sign_of, topic, entry.role, entry.corrected)
            for entry, topic in zip(meanings, usual, strict=True)
        ]
        self.columns = Columns(
            KeyIndex(hashes[order]).buckets,
            np.array(rows, ENTRY)[meaning],
            _holds(len(self.topics)),
            max(_MOST_WORDS_UNLESS_KNOWN, *(header.count(" ") + 1 for header in listed)),
        )


def _holds(topics: int) -> NDArray[np.int8]:
    index = TOPIC_NAMES.index
    holds = np.zeros((topics, topics + 1), np.int8)
    holds[:, OTHER] = IF_WEAKER
    holds[len(TOPIC_NAMES) :, PARTS] = IF_WEAKER  # the site's own topics
    holds[[index(parent) for parent in _MAY_HOLD_PARTS.split()], PARTS] = IF_WEAKER
    holds[[index(parent) for parent in _HOLDS_PARTS.split()], PARTS] = ALWAYS
    for parent, children in _MAY_HOLD.items():
        holds[index(parent), [index(child) for child in children.split()]] = IF_WEAKER
    np.fill_diagonal(holds, ALWAYS)
    holds[OTHER, OTHER] = NEVER
    for parent in ("discharge_diagnoses", "preoperative_diagnoses", "postoperative_diagnoses"):
        holds[index(parent), index("diagnoses")] = ALWAYS
    return holds
