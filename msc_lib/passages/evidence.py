"""What each sentence and each header says by itself: its segments and its cues, summed for each chapter."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.billing.serving import Found
from msc_lib.coloring.result import NO_CODE, PROBLEM
from msc_lib.icd.chapters import NO_CHAPTER
from msc_lib.parsed import ParsedNotes
from msc_lib.passages.lexicon import SUBJECTS, CueCodes, CueMatches, cue_words
from msc_lib.passages.site_words import SiteWords
from msc_lib.passages.weights import Strengths
from msc_lib.text.compiled import njit
from msc_lib.text.ragged import spread
from msc_lib.text.tokens import CLAUSE

Floats = NDArray[np.float32]


class Evidence(NamedTuple):
    """Pieces of evidence. Each stands at a token, and counts `factor` times its row of `table`."""

    token: NDArray[np.int32]
    row: NDArray[np.int32]
    factor: Floats
    table: Floats  # rows x subjects

    def add_to(self, sums: Floats, group: NDArray[np.int32]) -> None:
        """`group` has, for each token, its row of `sums`, or -1."""
        _add(sums, group[self.token], self.row, self.factor, self.table)


class EvidenceFinder:
    def __init__(self, strengths: Strengths, site_words: SiteWords) -> None:
        self._strengths, self._site_words = strengths, site_words
        self._words, self._codes = cue_words(), CueCodes()

    def find(self, found: Found, in_header: NDArray[np.bool_]) -> list[Evidence]:
        """`in_header` says of each token whether it is part of a section's header."""
        notes, mentions, strengths = found.notes, found.mentions, self._strengths
        # No cue counts in a person's name, or in a wording that the site has corrected.
        silent = notes.is_name.copy()
        if found.corrected:
            silent[spread(found.corrected.first, found.corrected.after)[0]] = True
        cues = self._words.find(notes, silent)
        is_header = in_header[cues.first] | _is_label(notes, cues)
        counts = is_header | self._words.in_text.any(axis=1)[cues.cue] | ~self._words.in_header.any(axis=1)[cues.cue]
        cues, is_header = CueMatches(*(column[counts] for column in cues)), is_header[counts]

        # A cue outranks a related term that it covers: "shoulder roll" is routine, and "aspirin" only likely.
        outranked = _within(mentions.first, mentions.after, cues.first, cues.after) & (mentions.kind != PROBLEM)
        of_cues = Evidence(
            cues.first,
            (cues.cue + len(self._words.in_text) * is_header).astype(np.int32),
            np.ones(len(cues.first), np.float32),
            strengths.by_level[np.vstack([self._words.in_text, self._words.in_header])],
        )
        return [of_cues, self._of_segments(found, ~outranked), self._of_site_words(notes, silent)]

    def _of_site_words(self, notes: ParsedNotes, silent: NDArray[np.bool_]) -> Evidence:
        chapter = self._site_words.chapters_of(notes.tokens.words)
        token = np.flatnonzero((chapter != NO_CHAPTER)[notes.tokens.word] & ~silent).astype(np.int32)
        factor = np.full(len(token), self._strengths.site_word, np.float32)
        return Evidence(token, chapter[notes.tokens.word[token]], factor, np.eye(len(SUBJECTS), dtype=np.float32))

    def _of_segments(self, found: Found, kept: NDArray[np.bool_]) -> Evidence:
        mentions, strengths = found.mentions.take(kept), self._strengths
        pairs, row = np.unique(mentions.code.astype(np.int64) * len(SUBJECTS) + mentions.chapter, return_inverse=True)
        code, chapter = (each.tolist() for each in np.divmod(pairs, len(SUBJECTS)))
        codes = [*mentions.codes, ""]  # NO_CODE is -1
        levels = np.array([self._codes.levels(codes[at], its) for at, its in zip(code, chapter, strict=True)], np.int8)
        table = strengths.by_level[levels.reshape(-1, len(SUBJECTS))]
        factor = np.select(
            [mentions.kind != PROBLEM, mentions.code == NO_CODE],
            [strengths.related, strengths.uncoded * mentions.score],
            1,
        )
        return Evidence(mentions.first, row.astype(np.int32), factor.astype(np.float32), table)


def _is_label(notes: ParsedNotes, cues: CueMatches) -> NDArray[np.bool_]:
    """Whether each cue opens a clause and is set off from it, as in "Skin: intact" or a nurse's "id- afebrile"."""
    is_label = notes.boundary[cues.first] >= CLAUSE
    last = cues.after[is_label] - 1
    mark = notes.marks_around(last, last)[1]
    following = np.minimum(last + 1, len(notes.note) - 1)
    is_compound = (notes.tokens.start[following] == notes.tokens.end[last] + 1) & (
        notes.note[following] == notes.note[last]
    )
    is_label[is_label] = (mark == ord(":")) | ((mark == ord("-")) & ~is_compound)
    return np.asarray(is_label)


def _within(
    first: NDArray[np.int32], after: NDArray[np.int32], outer_first: NDArray[np.int32], outer_after: NDArray[np.int32]
) -> NDArray[np.bool_]:
    """Whether each run of tokens lies within one of the outer runs, which are in order and apart."""
    return np.asarray(after <= np.append(0, outer_after)[np.searchsorted(outer_first, first, side="right")])


@njit(cache=True, nogil=True)
def _add(sums: Floats, group: NDArray[np.int32], row: NDArray[np.int32], factor: Floats, table: Floats) -> None:
    for piece in range(len(group)):
        if group[piece] >= 0:
            for subject in range(table.shape[1]):
                sums[group[piece], subject] += factor[piece] * table[row[piece], subject]
