"""Finds the vocabulary's wordings in notes.

1. Each word is read as a symbol, which its other spellings share: "renal" and "kidneys" are one.
2. A problem's words may stand in any order, with small words and qualifiers between them, so that "knee pain" matches
   "pain in the left knee". Of overlapping matches, those that cover the most words win.
3. A related term or a non-problem matches only as written. It wins over a problem that lies within it: "stroke volume".
4. An ambiguous word takes the sense that the words around it speak for: "saddle PE" and "PE: lungs clear".
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from msc_lib.coloring.builtin.dictionary import (
    CUE_PLACES,
    IN_A_PHRASE,
    MAY_BE_SKIPPED,
    NAMES_A_PROBLEM,
    QUALIFIES,
    UNKNOWN_SYMBOL,
    Tables,
    cue_key,
    load_dictionary,
    phrase_key,
)
from msc_lib.coloring.builtin.spelling import known_spelling
from msc_lib.coloring.mentions import NOTHING, Mentions
from msc_lib.coloring.result import NO_CODE, PROBLEM
from msc_lib.parsed import ParsedNotes
from msc_lib.text.compiled import njit
from msc_lib.text.key_index import UNKNOWN
from msc_lib.text.stop_list import STOP_LIST
from msc_lib.text.tokens import PAUSE, SENTENCE

_LOWER_CASE, _CAPITALIZED, _IN_CAPITALS = range(3)
_LONGEST_SHORT_FORM = 5
_STOP_WORDS = frozenset(STOP_LIST)
_WIDEST_MATCH, _MOST_SKIPPED, _MOST_PARTIAL_MATCHES = 12, 5, 32
# A match is worth its words, less a fee so that one long match beats two short ones. One that crosses a comma, as
# "fracture, left hip" does, must lose to two that do not: "headache, migraine".
_PER_WORD, _PER_MATCH, _IN_WRITTEN_ORDER, _PER_COMMA = 10, -3, 1, -6
_BEFORE, _AFTER, _NEAR, _TOPIC = range(len(CUE_PLACES))
_NEIGHBOR_POINTS, _TOPIC_POINTS, _NEAR_WORDS = 3, 2, 12
_COMMA = ord(",")
_cue_key, _phrase_key = register_jitable(cue_key), register_jitable(phrase_key)


class Matcher:
    def __init__(self) -> None:
        self._dictionary = load_dictionary()
        self._look_up = lru_cache(maxsize=100_000)(self._look_up_word)
        self._punctuation = np.array([self._dictionary.symbols.get(chr(code), 0) for code in range(128)], np.int32)

    def find(self, notes: ParsedNotes) -> Mentions:
        tables, boundary = self._dictionary.tables, notes.boundary
        symbol, alone, doubtful = self._read_words(notes)
        comma = notes.mark_before == _COMMA
        first, after, entry = _choose(tables, symbol, alone, boundary, comma)

        ambiguous = np.flatnonzero(tables.senses[entry])
        at = first[ambiguous]
        marks = self._punctuation.take(np.array(notes.marks_around(at, after[ambiguous] - 1)), mode="clip")
        topics, topic = notes.topics_at(at)
        entry[ambiguous] = _choose_senses(
            tables, symbol, notes.tokens.bounds, boundary, entry[ambiguous], at, after[ambiguous], doubtful[at],
            marks[0], marks[1], self._symbols_of(topics)[topic],
        )  # fmt: skip
        kept = entry != UNKNOWN
        first, after, entry = first[kept], after[kept], entry[kept]
        side = _take_in_sides(tables, symbol, boundary, first, after)

        entries, term = np.unique(entry, return_inverse=True)
        codes, code = np.unique(np.append(NO_CODE, tables.code[entry, side]), return_inverse=True)
        return Mentions(
            first=first,
            after=after,
            kind=tables.kind[entry],
            chapter=tables.chapter[entry],
            score=tables.score[entry],
            code=(code[1:] - 1).astype(np.int32),
            codes=[self._dictionary.codes[each] for each in codes[1:].tolist()],
            term=term.astype(np.int32),
            terms=[self._dictionary.terms[each] for each in entries.tolist()],
        )

    def _symbols_of(self, words: Sequence[str]) -> NDArray[np.int32]:
        return np.array([self._dictionary.symbols.get(word, UNKNOWN_SYMBOL) for word in words], np.int32)

    def _read_words(self, notes: ParsedNotes) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.bool_]]:
        """For each token: its symbol, its entry if it stands alone, and whether its capitals say nothing.

        In "USES HEARING AIDS" they say nothing, and a short form that is also an everyday word needs a cue.
        """
        tokens = notes.tokens
        found = np.array(list(map(self._look_up, tokens.words.strings)), np.int32).reshape(-1, 7)
        case = np.where(tokens.end - tokens.start == 1, 2 * tokens.capitals, np.minimum(tokens.capitals, _IN_CAPITALS))
        symbol, alone = found[tokens.word, case], found[tokens.word, 3 + case]
        everyday = np.flatnonzero((case == _IN_CAPITALS) & (found[:, 0] != found[:, _IN_CAPITALS])[tokens.word])
        shouted = everyday[_among_capitals(everyday, case, found[:, 6], tokens.word, notes.boundary)]
        doubtful = np.zeros(len(symbol), np.bool_)
        doubtful[shouted] = True
        symbol[shouted] = found[tokens.word[shouted], _LOWER_CASE]
        plain = shouted[self._dictionary.tables.senses[alone[shouted]] == 0]
        alone[plain] = found[tokens.word[plain], 3 + _LOWER_CASE]
        symbol[notes.is_name], alone[notes.is_name] = UNKNOWN_SYMBOL, UNKNOWN
        return symbol, alone, doubtful

    def _look_up_word(self, word: str) -> tuple[int, ...]:
        """Its symbol in each of the three letter cases, likewise its entry, and whether it is surely no short form."""
        symbols, single_words = self._dictionary.symbols, self._dictionary.single_words
        lower = known_spelling(word, symbols)
        capitals = word.upper() if word.upper() in symbols else lower or word.removesuffix("s").upper()
        spellings = (lower, None if word in self._dictionary.given_names else lower, capitals)
        found = [symbols.get(spelling or "", UNKNOWN_SYMBOL) for spelling in spellings]
        entries = [
            single_words.get(spelling or "", single_words.get(f"#{symbol}", UNKNOWN))
            for spelling, symbol in zip(spellings, found, strict=True)
        ]
        return *found, *entries, len(word) > _LONGEST_SHORT_FORM or (word in _STOP_WORDS and len(word) > 1)


@njit(cache=True, nogil=True)
def _among_capitals(
    at: NDArray[np.intp],
    case: NDArray[np.uint8],
    is_plain_word: NDArray[np.int32],
    word: NDArray[np.int32],
    boundary: NDArray[np.uint8],
) -> NDArray[np.bool_]:
    """Whether a plain word near each of these tokens, in its sentence, is in capitals too, and none is not."""
    shouted = np.zeros(len(at), np.bool_)
    for index, token in enumerate(at):
        loud = quiet = 0
        for step in (-1, 1):
            near = token + step
            while abs(near - token) <= 3 and 0 <= near < len(word) and boundary[near + (step < 0)] < SENTENCE:
                loud += is_plain_word[word[near]] and case[near] == _IN_CAPITALS
                quiet += is_plain_word[word[near]] and case[near] != _IN_CAPITALS
                near += step
        shouted[index] = loud > 0 and quiet == 0
    return shouted


@njit(cache=True, nogil=True)
def _entry_of(keys: NDArray[np.uint64], entries: NDArray[np.int32], key: np.uint64) -> int:
    place = np.searchsorted(keys, key)
    return entries[place] if place < len(keys) and keys[place] == key else UNKNOWN


@njit(cache=True, nogil=True)
def _choose(
    tables: Tables,
    symbol: NDArray[np.int32],
    alone: NDArray[np.int32],
    boundary: NDArray[np.uint8],
    comma: NDArray[np.bool_],
) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.int32]]:
    """The first token, the token after and the entry of each match."""
    problem_after, problem = _best_problems(tables, symbol, alone, boundary, comma)
    first, after, entry = np.empty((3, len(symbol)), np.int32)
    count = at = 0
    while at < len(symbol):
        end, found = _longest_phrase(tables, symbol, alone, boundary, at, problem, problem_after)
        if problem[at] != UNKNOWN and (found == UNKNOWN or end <= problem_after[at] - (tables.kind[found] == NOTHING)):
            end, found = problem_after[at], problem[at]
        if found != UNKNOWN:
            first[count], after[count], entry[count] = at, end, found
            count += 1
        at = end
    return first[:count].copy(), after[:count].copy(), entry[:count].copy()


@njit(cache=True, nogil=True)
def _best_problems(
    tables: Tables,
    symbol: NDArray[np.int32],
    alone: NDArray[np.int32],
    boundary: NDArray[np.uint8],
    comma: NDArray[np.bool_],
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """For each token, the problem that starts there in the best reading of all that follows: its end and its entry."""
    size, role, symbol_key = len(symbol), tables.role, tables.symbol_key
    problem_keys, problem_entries = tables.problem_keys, tables.problem_entries
    worth = np.zeros(size + 1, np.int64)
    after, entry = np.zeros(size, np.int32), np.full(size, UNKNOWN, np.int32)
    keys, words = np.empty(_MOST_PARTIAL_MATCHES, np.uint64), np.empty(_MOST_PARTIAL_MATCHES, np.int64)
    for start in range(size - 1, -1, -1):
        worth[start] = worth[start + 1]
        if alone[start] != UNKNOWN and (tables.kind[alone[start]] == PROBLEM or tables.senses[alone[start]]):
            worth[start] += _PER_WORD + _PER_MATCH + _IN_WRITTEN_ORDER
            after[start], entry[start] = start + 1, alone[start]
        if not role[symbol[start]] & NAMES_A_PROBLEM:
            continue
        keys[0], words[0] = symbol_key[symbol[start]], 1
        partial, commas = 1, 0
        for last in range(start + 1, min(start + _WIDEST_MATCH, size)):
            its_role = role[symbol[last]]
            commas += boundary[last] >= PAUSE
            if boundary[last] > PAUSE or commas > 1 or (boundary[last] == PAUSE and not comma[last]):
                break
            if not its_role & (NAMES_A_PROBLEM | MAY_BE_SKIPPED):
                break
            if not its_role & NAMES_A_PROBLEM:
                continue
            ends_phrase = last + 1 == size or boundary[last + 1] >= PAUSE
            for each in range(partial):
                key, count = keys[each] + symbol_key[symbol[last]], words[each] + 1
                if not its_role & MAY_BE_SKIPPED:
                    keys[each], words[each] = key, count
                elif partial < len(keys):  # the word may be part of the name, or only stand in it
                    keys[partial], words[partial] = key, count
                    partial += 1
                if last + 1 - start - count > _MOST_SKIPPED or (commas and not ends_phrase):
                    continue
                found = _entry_of(problem_keys, problem_entries, key)
                if found != UNKNOWN:
                    value = worth[last + 1] + _PER_WORD * count + _PER_MATCH + _PER_COMMA * commas
                    value += _IN_WRITTEN_ORDER * (tables.first_symbol[found] == symbol[start])
                    if value >= worth[start]:
                        worth[start], after[start], entry[start] = value, last + 1, found
    return after, entry


@njit(cache=True, nogil=True)
def _longest_phrase(
    tables: Tables,
    symbol: NDArray[np.int32],
    alone: NDArray[np.int32],
    boundary: NDArray[np.uint8],
    start: int,
    problem: NDArray[np.int32],
    problem_after: NDArray[np.int32],
) -> tuple[int, int]:
    """The end and the entry of the longest related term or non-problem at `start` that cuts no problem in two."""
    end, entry = start + 1, alone[start] if problem[start] == UNKNOWN else UNKNOWN
    key, free_from = np.uint64(0), start
    for last in range(start, min(start + _WIDEST_MATCH, len(symbol))):
        if not tables.role[symbol[last]] & IN_A_PHRASE or (last > start and boundary[last] >= PAUSE):
            break
        key = _phrase_key(key, tables.symbol_key[symbol[last]])
        if last >= free_from and problem[last] != UNKNOWN:
            free_from = problem_after[last]
        if start < last and free_from <= last + 1:
            found = _entry_of(tables.phrase_keys, tables.phrase_entries, key)
            if found != UNKNOWN:
                end, entry = last + 1, found
    return end, entry


@njit(cache=True, nogil=True)
def _choose_senses(
    tables: Tables,
    symbol: NDArray[np.int32],
    note_bounds: NDArray[np.int64],
    boundary: NDArray[np.uint8],
    entry: NDArray[np.int32],
    first: NDArray[np.int32],
    after: NDArray[np.int32],
    needs_a_cue: NDArray[np.bool_],
    mark_before: NDArray[np.int32],
    mark_after: NDArray[np.int32],
    topic: NDArray[np.int32],
) -> NDArray[np.int32]:
    """For each ambiguous word, the entry of the sense with the most points. On a tie it is the earliest."""
    chosen, cues = np.full(len(entry), UNKNOWN, np.int32), tables.cue_keys

    def speaks_for(sense: int, place: int, cue: int) -> bool:
        key = np.uint64(_cue_key(sense, place, cue))
        return bool(cues[min(int(np.searchsorted(cues, key)), len(cues) - 1)] == key)

    for index, (start, end) in enumerate(zip(first, after)):  # noqa: B905
        note = np.searchsorted(note_bounds, start, side="right") - 1
        near_start = max(start - _NEAR_WORDS, note_bounds[note])
        near_end = min(end + _NEAR_WORDS, note_bounds[note + 1])
        before = symbol[start - 1] if boundary[start] < PAUSE else mark_before[index]
        behind = symbol[end] if end < near_end and boundary[end] < PAUSE else mark_after[index]
        most = 0 if needs_a_cue[index] else -1
        for sense in range(entry[index] + 1, entry[index] + 1 + tables.senses[entry[index]]):
            points = _NEIGHBOR_POINTS * (speaks_for(sense, _BEFORE, before) + speaks_for(sense, _AFTER, behind))
            points += _TOPIC_POINTS * speaks_for(sense, _TOPIC, topic[index])
            for near in range(near_start, near_end):
                points += not start <= near < end and speaks_for(sense, _NEAR, symbol[near])
            if points > most:
                most, chosen[index] = points, sense
    return chosen


@njit(cache=True, nogil=True)
def _take_in_sides(
    tables: Tables,
    symbol: NDArray[np.int32],
    boundary: NDArray[np.uint8],
    first: NDArray[np.int32],
    after: NDArray[np.int32],
) -> NDArray[np.int8]:
    """Each match's side, as in `Tables.side`. A match grows to take in a side among the qualifiers before it."""
    sides = np.zeros(len(first), np.int8)
    for match in range(len(first)):
        at, earliest = first[match], max(after[match - 1] if match else 0, first[match] - 3)
        while at > earliest and boundary[at] < PAUSE and tables.role[symbol[at - 1]] & QUALIFIES:
            at -= 1
            if tables.side[symbol[at]]:
                first[match] = at
                break
        for at in range(first[match], after[match]):
            sides[match] = sides[match] or tables.side[symbol[at]]
    return sides
