"""What each sentence and each header says by itself: its segments and its cues, summed for each chapter."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.billing.serving import Found
from msc_lib.coloring.mentions import Mentions
from msc_lib.coloring.result import NO_CODE, PROBLEM
from msc_lib.icd.chapters import NO_CHAPTER
from msc_lib.parsed import ParsedNotes
from msc_lib.passages.lexicon import SUBJECTS, CueCodes, CueMatches, cue_words
from msc_lib.passages.site_words import SiteWords
from msc_lib.passages.weights import Strengths
from msc_lib.text.characters import COLON, MINUS
from msc_lib.text.compiled import compiled
from msc_lib.text.numbering import renumber
from msc_lib.text.ragged import spread
from msc_lib.text.tokens import CLAUSE, run_of

Floats = NDArray[np.float32]
Ints = NDArray[np.int32]
_ONE_SUBJECT = np.eye(len(SUBJECTS), dtype=np.float32)


class Evidence(NamedTuple):
    """Pieces of evidence. Each stands at a token, and counts `factor` times its row of `table`."""

    token: NDArray[np.int32]
    row: NDArray[np.int32]
    factor: Floats
    table: Floats  # rows x subjects

    def add_to(self, sums: Floats, group: NDArray[np.int32]) -> None:
        """`group` has, for each token, its row of `sums`, or -1."""
        _add(sums, group, self.token, self.row, self.factor, self.table)


class EvidenceFinder:
    def __init__(self, strengths: Strengths, site_words: SiteWords) -> None:
        self._strengths, self._site_words = strengths, site_words
        self._words, self._codes = cue_words(), CueCodes()
        in_text, in_header = self._words.in_text, self._words.in_header
        self._only_in_header = in_header.any(axis=1) & ~in_text.any(axis=1)
        self._cue_table = strengths.by_level[np.vstack([in_text, in_header])]

    def find(self, found: Found, in_header: NDArray[np.bool_]) -> list[Evidence]:
        """`in_header` says of each token whether it is part of a section's header."""
        notes, mentions = found.notes, found.mentions
        # No cue counts in a person's name, or in a wording that the site has corrected.
        silent = notes.is_name.copy()
        if found.corrected:
            silent[spread(found.corrected.first, found.corrected.after)[0]] = True
        cues = self._words.find(notes, silent)
        is_header = in_header.take(cues.first) | _is_label(notes, cues)
        counted = (is_header | ~self._only_in_header.take(cues.cue)).nonzero()[0]
        cues, is_header = CueMatches(*(column[counted] for column in cues)), is_header[counted]

        # A cue outranks a related term that it covers: "shoulder roll" is routine, and "aspirin" only likely.
        cue = run_of(cues.first, cues.after, len(silent))
        at_first, at_last = cue.take(mentions.first), cue.take(mentions.after - 1)
        outranked = (at_first >= 0) & (at_first == at_last) & (mentions.kind != PROBLEM)
        row = cues.cue + np.int32(len(self._only_in_header)) * is_header
        of_cues = Evidence(cues.first, row, np.ones(len(row), np.float32), self._cue_table)
        evidence = [of_cues, self._of_segments(mentions.take(~outranked))]
        return [*evidence, self._of_site_words(notes, silent)] if len(self._site_words) else evidence

    def _of_site_words(self, notes: ParsedNotes, silent: NDArray[np.bool_]) -> Evidence:
        chapter = self._site_words.chapters_of(notes.tokens.words)
        token = np.flatnonzero((chapter != NO_CHAPTER).take(notes.tokens.word) & ~silent).astype(np.int32)
        factor = np.full(len(token), self._strengths.site_word, np.float32)
        return Evidence(token, chapter[notes.tokens.word[token]], factor, _ONE_SUBJECT)

    def _of_segments(self, mentions: Mentions) -> Evidence:
        codes, strengths = ["", *mentions.codes], self._strengths
        pairs, row = renumber((mentions.code - NO_CODE) * len(SUBJECTS) + mentions.chapter, len(codes) * len(SUBJECTS))
        code, chapter = (each.tolist() for each in np.divmod(pairs, len(SUBJECTS)))
        levels = b"".join([self._codes.levels(codes[at], its) for at, its in zip(code, chapter, strict=True)])
        table = strengths.by_level.take(np.frombuffer(levels, np.int8)).reshape(-1, len(SUBJECTS))
        of_problem = np.where(mentions.code == NO_CODE, strengths.uncoded * mentions.score, np.float32(1))
        factor = np.where(mentions.kind == PROBLEM, of_problem, np.float32(strengths.related))
        return Evidence(mentions.first, row, factor, table)


def _is_label(notes: ParsedNotes, cues: CueMatches) -> NDArray[np.bool_]:
    """Whether each cue opens a clause and is set off from it, as in "Skin: intact" or a nurse's "id- afebrile"."""
    is_label = notes.boundary.take(cues.first) >= CLAUSE
    last = cues.after[is_label] - 1
    mark, following = notes.mark_beside(last, 1), np.minimum(last + 1, len(notes.note) - 1)
    touches = notes.tokens.start[following] == notes.tokens.end[last] + 1
    is_compound = touches & (notes.note[following] == notes.note[last])
    is_label[is_label] = (mark == COLON) | ((mark == MINUS) & ~is_compound)
    return np.asarray(is_label)


@compiled(allocates=False)
def _add(sums: Floats, group: Ints, token: Ints, row: Ints, factor: Floats, table: Floats) -> None:
    for piece in range(len(token)):
        if group[token[piece]] >= 0:
            its_sums, its_row, its_factor = sums[group[token[piece]]], table[row[piece]], factor[piece]
            for subject in range(len(its_row)):
                its_sums[subject] += its_factor * its_row[subject]
