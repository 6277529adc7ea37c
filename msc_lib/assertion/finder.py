"""Gives each mention its assertion, in the manner of ConText (Harkema et al., 2009).

1. The longest cue at each place is found. One that reaches only the next mention, as "non-" does, decides it at once.
2. Any other cue opens a scope, forward or backward, which runs until something stops it.
3. Of the scopes around a mention, the one that is earliest in `_PRECEDENCE` wins.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msc_lib.assertion.rules import (
    BACKWARD,
    CLAUSE,
    CLOSE,
    COLON,
    FORWARD,
    LINE_END,
    MENTION,
    NONE,
    OPEN,
    PARAGRAPH_END,
    PERIOD,
    PROBLEM,
    SENTENCE,
    Rules,
    Tables,
    builtin_rules,
)
from msc_lib.assertion.symbols import read_symbols
from msc_lib.assertion.values import ABSENT, ASSERTIONS, FAMILY, HYPOTHETICAL, POSSIBLE, PRESENT
from msc_lib.parsed import ParsedNotes
from msc_lib.text.compiled import njit

# A mention has a column of patterns for each assertion's scope, and one for a cue that reaches it alone.
_VALUES = _OWN = len(ASSERTIONS)
_PRECEDENCE = [FAMILY, _OWN, HYPOTHETICAL, ABSENT, POSSIBLE]
_DEEPEST_BRACKETS = 4
_LONGEST_SILENCE = 12  # words with no mention or cue among them, after which a scope short of a sentence ends


class Decisions(NamedTuple):
    assertion: NDArray[np.int8]
    pattern: NDArray[np.int32]  # the one that decided, or NONE


def find_assertions(
    notes: ParsedNotes, first: NDArray[np.integer], after: NDArray[np.integer], is_problem: NDArray[np.bool_]
) -> NDArray[np.int8]:
    """For each mention, an index into `ASSERTIONS`. Mentions are runs of tokens, in order and apart."""
    return _decide(notes, first, after, is_problem, builtin_rules()).assertion


def explain_assertions(
    notes: ParsedNotes,
    first: NDArray[np.integer],
    after: NDArray[np.integer],
    is_problem: NDArray[np.bool_],
    rules: Rules | None = None,
) -> list[tuple[str, str]]:
    """For each mention, its assertion and what gave it: a rule's name, "section" or "default"."""
    rules = rules or builtin_rules()
    return [
        (ASSERTIONS[value], rules.names[pattern] if pattern != NONE else "default" if value == PRESENT else "section")
        for value, pattern in zip(*_decide(notes, first, after, is_problem, rules), strict=True)
    ]


def _decide(
    notes: ParsedNotes, first: NDArray[np.integer], after: NDArray[np.integer], is_problem: NDArray[np.bool_], by: Rules
) -> Decisions:
    symbol, place = read_symbols(notes, first, after, is_problem, by)
    mention_at = np.full(len(symbol), NONE, np.int32)
    mention_at[place] = np.arange(len(place))
    found = np.full((len(place), _OWN + 1), NONE, np.int32)
    _read_sentences(by.tables, symbol, mention_at, found)

    found = found[:, _PRECEDENCE]
    pattern = found[np.arange(len(found)), (found != NONE).argmax(axis=1)]
    assertion = np.where(pattern == NONE, PRESENT, by.tables.rule["assertion"][pattern]).astype(np.int8)
    topics, topic = notes.topics_at(first)
    of_section = np.array([by.sections.get(each, NONE) for each in topics], np.int8)[topic]
    by_section = (of_section != NONE) & (of_section != assertion)
    by_section &= ~((assertion == PRESENT) & (by.tables.rule["stops"][pattern] == SENTENCE) & (pattern != NONE))
    return Decisions(np.where(by_section, of_section, assertion), np.where(by_section, NONE, pattern))


@njit(cache=True, nogil=True)
def _read_sentences(
    tables: Tables, symbol: NDArray[np.int16], mention_at: NDArray[np.int32], found: NDArray[np.int32]
) -> None:
    cue, in_list = np.full(len(symbol), NONE, np.int32), np.zeros(len(symbol), np.bool_)
    scopes = np.empty((_DEEPEST_BRACKETS, _VALUES), np.int32)
    lead_in = np.full(_VALUES, NONE, np.int32)  # the scopes that "Denies:" leaves open for the lines below it
    start, has_mention = 0, False
    for end in range(len(symbol)):
        has_mention |= mention_at[end] != NONE
        if not PERIOD <= symbol[end] <= PARAGRAPH_END:
            continue
        leads_in = symbol[end - 1] == COLON
        if has_mention or leads_in:
            looks_back = _find_cues(tables, symbol, mention_at, start, end, cue, found)
            _mark_lists(tables.rule, cue, start, end, in_list)
            if looks_back:
                scopes[0] = NONE
                _spread(tables.rule, symbol, mention_at, cue, in_list, end - 1, start - 1, scopes, found)
            for value in range(_VALUES):
                scopes[0, value] = NONE if leads_in else lead_in[value]
            _spread(tables.rule, symbol, mention_at, cue, in_list, start, end, scopes, found)
        for value in range(_VALUES):
            if leads_in:
                lead_in[value] = scopes[0, value]
            elif symbol[end] != LINE_END or (has_mention and scopes[0, value] == NONE and symbol[start + 1] == COLON):
                lead_in[value] = NONE
        if symbol[end + 1] == 0:
            lead_in[:] = NONE
        start, has_mention = end + 1, False


@njit(cache=True, nogil=True)
def _find_cues(
    tables: Tables,
    symbol: NDArray[np.int16],
    mention_at: NDArray[np.int32],
    start: int,
    end: int,
    cue: NDArray[np.int32],
    found: NDArray[np.int32],
) -> bool:
    """Puts each cue's pattern at its last symbol in the sentence. Says whether any opens a scope backward."""
    bounds, candidates, pattern_steps, steps, accepts, rules = tables

    def match(step: int, last_step: int, at: int, direction: int) -> int:
        """Where the match ends, or NONE. An optional step takes no symbol that the next step would take."""
        while step < last_step:
            row, taken = steps[step, 0], 0
            while taken < steps[step, 2] and accepts[row, symbol[at]]:
                if taken >= steps[step, 1] and step + 1 < last_step and accepts[steps[step + 1, 0], symbol[at]]:
                    break
                at, taken = at + direction, taken + 1
            if taken < steps[step, 1]:
                return NONE
            step += 1
        return at

    at, looks_back = start, False
    while at < end:
        best, most, best_end, best_target = NONE, 0, at + 1, NONE
        for candidate in range(bounds[symbol[at]], bounds[symbol[at] + 1]):
            pattern = candidates[candidate]
            cue_end = match(pattern_steps[pattern, 1], pattern_steps[pattern, 2], at, FORWARD)
            if cue_end == NONE:
                continue
            right = match(pattern_steps[pattern, 2], pattern_steps[pattern, 3], cue_end, FORWARD)
            if right == NONE:
                continue
            left = match(pattern_steps[pattern, 0], pattern_steps[pattern, 1], at - 1, BACKWARD)
            if left == NONE:
                continue
            # The longest cue wins, and of equally long ones that with the most context.
            length, target = 100 * (cue_end - at) + right - left, NONE
            if length <= most:
                continue
            if rules[pattern].reach == MENTION:
                direction = rules[pattern].direction
                near, limit = (cue_end, right) if direction == FORWARD else (at - 1, left)
                for place in range(near, limit, direction):
                    if mention_at[place] != NONE:
                        target = mention_at[place]
                        if symbol[place] == PROBLEM:
                            break
                # In "(-) fever (+) cough" the fever has its sign already, so the second sign is the cough's.
                if target == NONE or (found[target, _OWN] != NONE and direction == BACKWARD):
                    continue
            best, most, best_end, best_target = pattern, length, cue_end, target
        if best_target != NONE:
            found[best_target, _OWN] = best
        if best != NONE:
            cue[min(best_end, end) - 1] = best
            looks_back |= rules[best].direction == BACKWARD and rules[best].reach > MENTION
        at = best_end
    return looks_back


@njit(cache=True, nogil=True)
def _mark_lists(
    rules: NDArray[np.void], cue: NDArray[np.int32], start: int, end: int, in_list: NDArray[np.bool_]
) -> None:
    """Marks what comes before an "or" in its clause."""
    or_follows = False
    for at in range(end - 1, start - 1, -1):
        in_list[at] = or_follows
        if cue[at] != NONE:
            rule = rules[cue[at]]
            if rule.joins_list:
                or_follows = True
            elif (rule.stops >= CLAUSE and not rule.unless_in_list) or rule.reach > MENTION:
                or_follows = False


@njit(cache=True, nogil=True)
def _spread(
    rules: NDArray[np.void],
    symbol: NDArray[np.int16],
    mention_at: NDArray[np.int32],
    cue: NDArray[np.int32],
    in_list: NDArray[np.bool_],
    start: int,
    end: int,
    scopes: NDArray[np.int32],
    found: NDArray[np.int32],
) -> None:
    """Walks a sentence in one direction. `scopes` holds, for each depth of brackets, each assertion's open cue."""
    direction = FORWARD if start <= end else BACKWARD
    opening, closing = (OPEN, CLOSE) if direction == FORWARD else (CLOSE, OPEN)
    depth = silence = 0
    for at in range(start, end, direction):
        silence += 1
        if symbol[at] == opening and depth + 1 < _DEEPEST_BRACKETS:
            depth += 1
            for value in range(_VALUES):
                scopes[depth, value] = scopes[depth - 1, value]
        elif symbol[at] == closing and depth:
            depth -= 1
        if mention_at[at] != NONE:
            for value in range(_VALUES):
                pattern = scopes[depth, value]
                if pattern != NONE and (silence <= _LONGEST_SILENCE or rules[pattern].reach == SENTENCE):
                    found[mention_at[at], value] = pattern
                else:
                    scopes[depth, value] = NONE
            silence = 0
        if cue[at] == NONE:
            continue
        rule, silence = rules[cue[at]], 0 if silence <= _LONGEST_SILENCE else silence
        if rule.stops != NONE and not (rule.unless_in_list and in_list[at]):
            for value in range(_VALUES):
                pattern = scopes[depth, value]
                touches_cue = symbol[at] == COLON and cue[at - 1] == pattern  # "Denies: fever"
                if pattern != NONE and rule.stopped >> value & 1 and rules[pattern].reach <= rule.stops:
                    scopes[depth, value] = pattern if touches_cue else NONE
        if rule.reach > MENTION and rule.direction == direction:
            pattern, silence = scopes[depth, rule.assertion], 0
            if pattern == NONE or rules[pattern].reach <= rule.reach:
                scopes[depth, rule.assertion] = cue[at]
