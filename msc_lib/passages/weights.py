"""How much each kind of evidence and of context counts. `benchmarks/passages_weights.py` fits `Weights`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Strengths(NamedTuple):
    """What one piece of evidence adds to its sentence. A sum of 1 is 63% sure, and a sum of 3 is 95% sure."""

    hint: float = 0.15
    likely: float = 0.45
    sure: float = 1.7  # these three are the levels of cue words and of codes
    site_word: float = 1.0
    opening: float = 0.3  # to each sentence of a paragraph that opens with "# Pneumonia:" or "2. Anemia."
    # A segment with no code is sure of its chapter, times one of these.
    related: float = 0.9  # a drug, test, procedure or body part
    uncoded: float = 0.7  # a problem, and times its score as well

    @property
    def by_level(self) -> NDArray[np.float32]:
        return np.array([0, self.hint, self.likely, self.sure], np.float32)


# The topics of each kind of section. Any other topic, such as a site's own, is narrative.
SECTION_KINDS = {
    "narrative": "history_of_present_illness course_of_care assessment plan",
    "reason": "chief_complaint indications preoperative_diagnoses postoperative_diagnoses procedures_performed",
    "procedure": "procedure_description",
    "findings": "procedural_findings pathologic_specimens microscopic_exam intraoperative_pathology_exam",
    "survey": "physical_exam review_of_systems ancillary_data",
    "list": "past_medical_history family_history medications discharge_medications diagnoses discharge_diagnoses",
    "background": "social_history anesthesia discharge_disposition other",
    "allergies": "allergies",
}
NARRATIVE, REASON, PROCEDURE, FINDINGS, SURVEY, LIST, BACKGROUND, ALLERGIES = range(len(SECTION_KINDS))
_KIND_OF_TOPIC = {topic: kind for kind, topics in enumerate(SECTION_KINDS.values()) for topic in topics.split()}


def kind_of_topic(topic: str) -> int:
    return _KIND_OF_TOPIC.get(topic, NARRATIVE)


class Weights(NamedTuple):
    """Log-odds that a sentence belongs to a chapter. A tuple has a weight for each of `SECTION_KINDS`."""

    bias: float = -6.4
    amount: float = 1.3  # the logarithm of the sentence's own evidence
    own: tuple[float, ...] = (1.8, 1.8, -0.6, 0.9, 1.7, 3.4, -0.3, -0.9)  # how sure that evidence is
    firm: float = 1.8  # the same, raised to a power that only strong evidence survives
    neighbor: tuple[float, ...] = (1.2, 1.4, 0.9, 1.3, 2.9, 2.4, 0.3, 0.0)  # the nearest evidence before or after it
    theme: tuple[float, ...] = (4.3, 4.3, 4.7, 4.0, 2.2, 1.5, 3.6, -0.8)  # the chapter's share of the note
    between: float = 1.2  # there is evidence on both sides
    header: float = 0.8  # "CV:", "# Pneumonia:"
    companion: float = 4.7  # the note pairs the chapter with one of the sentence's: a cellulitis and its antibiotic
    cause: float = 3.3  # the note's reason is a tumor, an injury or the like, and the sentence is about some organ
    elsewhere: float = 2.2  # the sentence says nothing itself, and the note speaks of the chapter
    other_chapter: float = -1.1
    routine: float = -1.3
    routine_neighbors: float = -0.6
    length: float = 0.6  # the logarithm of its words, as far as its own evidence is unsure
    wordless: float = -2.9  # it is only a header, or only numbers
