"""The search for wordings among a text's symbols.

A problem's words may stand in any order, with small words and qualifiers between them. Of overlapping problems, those
that cover the most words win. A related term or a non-problem is a phrase: it matches only as written, and it wins
over a problem that lies within it, as "stroke volume" does.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.builtin.dictionary import (
    CONJUNCTION,
    IN_A_PHRASE,
    MAY_BE_SKIPPED,
    NAMES_A_PROBLEM,
    PREPOSITION,
    Tables,
    phrase_key,
)
from msc_lib.coloring.mentions import NOTHING
from msc_lib.coloring.result import PROBLEM
from msc_lib.text.compiled import compiled
from msc_lib.text.key_index import UNKNOWN, Buckets, KeyIndex, find_key, may_hold
from msc_lib.text.tokens import PAUSE

Ints = NDArray[np.int32]
_WIDEST_MATCH, _MOST_SKIPPED, _MOST_PARTIAL_MATCHES = 12, 5, 32
# A match is worth its words, less a fee so that one long match beats two short ones. One that crosses a line break
# or a comma, as "fracture, left hip" does, must lose to two that do not: "headache, migraine".
_PER_WORD, _PER_MATCH, _IN_WRITTEN_ORDER, _PER_BREAK = 10, -3, 1, -6
_COMMA, _SLASH = map(ord, ",/")


class Index(NamedTuple):
    problems: Buckets
    phrases: Buckets
    cues: Buckets
    pairs: Buckets

    @staticmethod
    def of(tables: Tables) -> "Index":
        keys = (tables.problem_keys, tables.phrase_keys, tables.cue_keys, tables.pair_keys)
        return Index(*(KeyIndex(each).buckets for each in keys))


class Text(NamedTuple):
    """A column for each token."""

    symbol: Ints
    alone: Ints  # its entry as a wording of one word, or UNKNOWN
    boundary: NDArray[np.uint8]
    mark: NDArray[np.uint32]  # the character right after the token before
    may_be_wrap: NDArray[np.bool_]  # only a line break, or a run of spaces, parts it from the token before
    note: Ints


def search(tables: Tables, index: Index, text: Text) -> tuple[Ints, Ints, Ints]:
    """The first token, the token after and the entry of each match, in order."""
    size = len(text.symbol)
    after, problem = np.empty(size, np.int32), np.full(size, UNKNOWN, np.int32)
    keys, words = np.empty(_MOST_PARTIAL_MATCHES, np.uint64), np.empty(_MOST_PARTIAL_MATCHES, np.int64)
    _best_problems(tables, index.problems, index.pairs, text, after, problem, np.zeros(size + 1, np.int32), keys, words)
    _add_coordinated(tables, index.problems, text, after, problem)
    matches = np.empty((3, size), np.int32)
    count = _add_phrases(tables, index.phrases, index.pairs, text, after, problem, matches)
    first, after, entry = matches[:, :count].copy()
    return first, after, entry


@compiled(allocates=False)
def _best_problems(
    tables: Tables,
    problems: Buckets,
    pairs: Buckets,
    text: Text,
    after: Ints,
    entry: Ints,
    worth: Ints,
    keys: NDArray[np.uint64],
    words: NDArray[np.int64],
) -> None:
    """For each token, the problem that starts there in the best reading of all that follows: its end and its entry.

    `worth` is that reading's. `keys` and `words` are room for the partial matches from one token.
    """
    symbol, alone, boundary, mark, may_be_wrap, _ = text
    size, role, symbol_key = len(symbol), tables.role, tables.symbol_key
    kind, senses = tables.kind, tables.senses
    for start in range(size - 1, -1, -1):
        worth[start] = worth[start + 1]
        if _is_problem(kind, senses, alone[start]):
            worth[start] += _PER_WORD + _PER_MATCH + _IN_WRITTEN_ORDER
            after[start], entry[start] = start + 1, alone[start]
        if not role[symbol[start]] & NAMES_A_PROBLEM:
            continue
        keys[0], words[0] = symbol_key[symbol[start]], 1
        partial, breaks, after_comma, has_preposition = 1, 0, False, False
        for last in range(start + 1, min(start + _WIDEST_MATCH, size)):
            its_role = role[symbol[last]]
            if boundary[last] >= PAUSE:
                after_comma = boundary[last] == PAUSE and mark[last] == _COMMA
                breaks += 1
                if breaks > 1 or not (after_comma or may_be_wrap[last]):
                    break
            has_preposition |= its_role & PREPOSITION > 0
            may_share_a_problem = may_hold(pairs, symbol_key[symbol[start]] + symbol_key[symbol[last]])
            if not (may_share_a_problem and its_role & NAMES_A_PROBLEM):
                if its_role & MAY_BE_SKIPPED:
                    continue
                break
            ends_phrase = last + 1 == size or boundary[last + 1] >= PAUSE
            for each in range(partial):
                key, count = keys[each] + symbol_key[symbol[last]], words[each] + 1
                if not its_role & MAY_BE_SKIPPED:
                    keys[each], words[each] = key, count
                elif partial < len(keys):  # the word may be part of the name, or only stand in it
                    keys[partial], words[partial] = key, count
                    partial += 1
                if last + 1 - start - count > _MOST_SKIPPED or (after_comma and not ends_phrase):
                    continue
                place = find_key(problems, key)
                if place != UNKNOWN:
                    found = tables.problem_entries[place]
                    # A comma stands for "in" or "of" only beside a problem: "pain, knee", but not "blood, urine".
                    if (
                        after_comma
                        and tables.has_small_word[found]
                        and not (_is_problem(kind, senses, alone[start]) or _is_problem(kind, senses, alone[last]))
                    ):
                        continue
                    value = worth[last + 1] + _PER_WORD * count + _PER_MATCH + _PER_BREAK * breaks
                    in_order = tables.first_symbol[found] == symbol[start]
                    value += _IN_WRITTEN_ORDER * in_order
                    # A preposition turns the order round: "secondary to hypertension" is no secondary hypertension.
                    if value >= worth[start] and not (
                        has_preposition and in_order and not tables.has_small_word[found]
                    ):
                        worth[start], after[start], entry[start] = value, last + 1, found


@compiled(allocates=False)
def _is_problem(kind: NDArray[np.int8], senses: Ints, entry: int) -> bool:
    """In one of its senses, at least."""
    return bool(entry != UNKNOWN and (kind[entry] == PROBLEM or senses[entry] > 0))


@compiled(allocates=False)
def _add_coordinated(tables: Tables, problems: Buckets, text: Text, after: Ints, entry: Ints) -> None:
    """Adds the problems that share words with a match: "back" in "back and neck pain", "gain" in "weight loss/gain"."""
    symbol, role, start = text.symbol, tables.role, 0
    while start < len(symbol):
        if entry[start] == UNKNOWN or after[start] == start + 1:
            start += 1
            continue
        end = after[start]
        for step in (-1, 1):
            near_end, far_end = (start, end - 1) if step < 0 else (end - 1, start)
            other = _coordinated_word(role, text, near_end, step)
            if other == UNKNOWN or entry[other] != UNKNOWN:
                continue
            key = tables.symbol_key[symbol[other]]
            for shared in range(far_end, near_end, step):  # the more words it can share, the better
                if not role[symbol[shared]] & MAY_BE_SKIPPED:
                    key += tables.symbol_key[symbol[shared]]
                    place = find_key(problems, key)
                    if place != UNKNOWN:
                        after[other], entry[other] = other + 1, tables.problem_entries[place]
            # With one code for both, as in "edema of the feet and ankles", it is one problem.
            if entry[other] != UNKNOWN and tables.code[entry[other], 0] == tables.code[entry[start], 0]:
                first = min(other, start)
                after[first], entry[first] = max(other + 1, end), entry[start]
        start = end


@compiled()
def _coordinated_word(role: NDArray[np.uint8], text: Text, token: int, step: int) -> int:
    """The token that "and", "or" or a slash joins to this one, on the side that `step` points to; or UNKNOWN."""
    joined = False
    for other in range(token + step, token + step * _MOST_SKIPPED, step):
        between = other + (step < 0)
        if not 0 <= other < len(text.symbol) or text.boundary[between] >= PAUSE:
            break
        joined |= text.mark[between] == _SLASH or role[text.symbol[other]] & CONJUNCTION > 0
        if not role[text.symbol[other]] & (CONJUNCTION | MAY_BE_SKIPPED):
            return other if joined else UNKNOWN
    return UNKNOWN


@compiled(allocates=False)
def _add_phrases(
    tables: Tables, phrases: Buckets, pairs: Buckets, text: Text, problem_after: Ints, problem: Ints, matches: Ints
) -> int:
    """Goes through the text, and takes at each token the longest phrase that cuts no problem in two, or the problem.

    It writes each one's first token, token after and entry down a column of `matches`, and gives their count.
    """
    symbol, alone, boundary = text.symbol, text.alone, text.boundary
    count = start = 0
    while start < len(symbol):
        end, found = (start + 1, alone[start]) if problem[start] == UNKNOWN else (problem_after[start], problem[start])
        key, free_from = np.uint64(0), start
        following = symbol[min(start + 1, len(symbol) - 1)]
        may_open = may_hold(pairs, phrase_key(tables.symbol_key[symbol[start]], tables.symbol_key[following]))
        for last in range(start, min(start + _WIDEST_MATCH, len(symbol)) if may_open else start):
            if not tables.role[symbol[last]] & IN_A_PHRASE or (last > start and boundary[last] >= PAUSE):
                break
            key = phrase_key(key, tables.symbol_key[symbol[last]])
            if last >= free_from and problem[last] != UNKNOWN:
                free_from = problem_after[last]
            if start < last and free_from <= last + 1:
                place = find_key(phrases, key)
                # On the very same words, a problem beats a related term and loses to a non-problem.
                if place != UNKNOWN and (last >= end or tables.kind[tables.phrase_entries[place]] == NOTHING):
                    end, found = last + 1, tables.phrase_entries[place]
        matches[0, count], matches[1, count], matches[2, count] = start, end, found
        count += found != UNKNOWN
        start = end
    return count
