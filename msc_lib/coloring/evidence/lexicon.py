"""What is known of a word before the network learns anything: how ICD uses it, and how common it is in the notes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.evidence.shape import EVIDENCE_SCALE
from msc_lib.coloring.evidence.table import Table
from msc_lib.coloring.settings import NetworkSettings
from msc_lib.coloring.subwords import Subwords
from msc_lib.text.speller import Speller
from msc_lib.text.words import Words

_TABLES = ("icd_evidence", "icd_use", "note_use", "topics")


@dataclass(frozen=True)
class Lexicon:
    icd_evidence: Table  # by subword: evidence for each chapter, learned from ICD's titles
    icd_use: Table  # by word: log counts of diagnoses and of procedures that hold it; the most it makes up of a title
    note_use: Table  # by word: log share of the admissions that hold it
    topics: Table  # by word: which chapters were billed where it occurs
    speller: Speller

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, NDArray[Any]]) -> "Lexicon":
        tables = {name: Table.from_tensors(name, tensors) for name in _TABLES}
        return cls(**tables, speller=Speller(Words.from_tensor(tensors["spellings"])))

    def to_tensors(self) -> dict[str, NDArray[Any]]:
        tables = (getattr(self, name).to_tensors(name) for name in _TABLES)
        return {"spellings": self.speller.correct_words.to_tensor()} | {
            name: each[name] for each in tables for name in each
        }

    def read(self, words: Words, settings: NetworkSettings) -> Subwords:
        """The words' subwords, with misspellings corrected. A word that ICD or the site's notes use is kept."""
        whole = Subwords.of_whole(words)
        uses = np.hstack([self.icd_use.look_up(whole), self.note_use.look_up(whole)])
        unknown = np.count_nonzero(uses, axis=1) == 0
        return Subwords.of(self.speller.correct(words, unknown, settings.shortest_misspelling))

    def describe(
        self, subwords: Subwords, settings: NetworkSettings
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Each word's prior evidence for the chapters, and its traits, of which the first is its use in notes."""
        evidence, words = self.icd_evidence.look_up(subwords), subwords.whole_words()
        length = np.minimum(np.diff(subwords.bounds), 32) / 16 - 1
        strongest = evidence.max(axis=1) * EVIDENCE_SCALE - 1
        diagnoses, procedures, share = self.icd_use.look_up(words).T
        trust = settings.trust_in_icd + settings.trust_in_whole_titles * (share - 0.75) * (diagnoses + procedures > 0)
        traits = np.column_stack([self.note_use.look_up(words), diagnoses, procedures, 2 * share, length, strongest])
        return (evidence * trust[:, None]).astype(np.float32), traits.astype(np.float32)
