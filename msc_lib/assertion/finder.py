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
    COMMA,
    END_OF_NOTE,
    FORWARD,
    LINE_END,
    MENTION,
    NONE,
    OPEN,
    PARAGRAPH_END,
    PERIOD,
    PROBLEM,
    UNLESS_IN_LIST,
    Rules,
    Tables,
    builtin_rules,
    scope_bit,
)
from msc_lib.assertion.symbols import read_symbols
from msc_lib.assertion.values import ABSENT, ASSERTIONS, FAMILY, HYPOTHETICAL, POSSIBLE, PRESENT
from msc_lib.parsed import ParsedNotes
from msc_lib.text.compiled import compiled

# A mention has a column of patterns for each assertion's scope, and one for a cue that reaches it alone.
_VALUES = _OWN = len(ASSERTIONS)
_PRECEDENCE = (FAMILY, _OWN, HYPOTHETICAL, ABSENT, POSSIBLE, PRESENT)
_DEEPEST_BRACKETS = 4
_ENDS_NEGATION = scope_bit(ABSENT, CLAUSE)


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
    nowhere = np.full(len(symbol), NONE, np.int32)
    cues = _Cues(mention=nowhere, pattern=nowhere.copy(), stops=np.zeros(len(symbol), np.uint32))
    cues.mention[place] = np.arange(len(place))
    found = np.full((len(place), _OWN + 1), NONE, np.int16)
    scopes, lead_in = np.empty((_DEEPEST_BRACKETS, _VALUES), np.int32), np.full(_VALUES, NONE, np.int32)
    _read_sentences(by.tables, symbol, cues, found, scopes, lead_in)

    topics, topic = notes.topics_at(first)
    of_section = np.array([by.sections.get(each, NONE) for each in topics], np.int8).take(topic)
    decisions = Decisions(np.empty(len(place), np.int8), np.empty(len(place), np.int32))
    _choose(by.tables.rule["assertion"], found, of_section, *decisions)
    return decisions


@compiled(allocates=False)
def _choose(
    of_pattern: NDArray[np.int8],
    found: NDArray[np.int16],
    of_section: NDArray[np.int8],
    assertion: NDArray[np.int8],
    pattern: NDArray[np.int32],
) -> None:
    """The pattern with precedence decides. A section's assertion outranks it, unless a cue says "present"."""
    for mention in range(len(found)):
        best = NONE
        for column in _PRECEDENCE:
            best = found[mention, column] if best == NONE else best
        assertion[mention], pattern[mention] = PRESENT if best == NONE else of_pattern[best], best
        if (
            of_section[mention] != NONE
            and of_section[mention] != assertion[mention]
            and found[mention, PRESENT] == NONE
        ):
            assertion[mention], pattern[mention] = of_section[mention], NONE


class _Cues(NamedTuple):
    """Columns beside the symbols. A cue stands where its scope begins: at its last symbol, or backward at its first."""

    mention: NDArray[np.int32]  # or NONE
    pattern: NDArray[np.int32]  # or NONE
    stops: NDArray[np.uint32]  # as in `Tables.rule`


@compiled(allocates=False)
def _read_sentences(
    tables: Tables,
    symbol: NDArray[np.int16],
    cues: _Cues,
    found: NDArray[np.int16],
    scopes: NDArray[np.int32],
    lead_in: NDArray[np.int32],
) -> None:
    """`scopes` is room for `_spread`, and `lead_in` for the scopes that "Denies:" leaves open for the lines below."""
    start, has_mention, has_label = 1, False, False
    for end in range(1, len(symbol)):
        has_mention |= cues.mention[end] != NONE
        has_label |= (symbol[end] == COLON) & (symbol[end - 1] != PROBLEM)
        if not PERIOD <= symbol[end] <= PARAGRAPH_END:
            continue
        leads_in = (symbol[end - 1] == COLON and has_label) or symbol[end - 1] == COMMA
        if has_mention or leads_in:
            looks_back, looks_ahead = _find_cues(tables, symbol, start, end, cues, found)
            for value in range(_VALUES):
                scopes[0, value] = NONE
                looks_ahead |= lead_in[value] != NONE
            if looks_back or looks_ahead:
                _keep_lists_whole(tables.rule, start, end, cues)
            if looks_back:
                _spread(tables.rule, symbol, cues, end - 1, start - 1, scopes, found)
            for value in range(_VALUES):
                scopes[0, value] = NONE if has_label else lead_in[value]
            if looks_ahead:
                _spread(tables.rule, symbol, cues, start, end, scopes, found)
        for value in range(_VALUES):
            if leads_in and symbol[end + 1] != END_OF_NOTE:
                lead_in[value] = scopes[0, value]
            elif symbol[end] != LINE_END or has_label or (has_mention and scopes[0, value] == NONE):
                lead_in[value] = NONE
        start, has_mention, has_label = end + 1, False, False


@compiled()
def _find_cues(
    tables: Tables, symbol: NDArray[np.int16], start: int, end: int, cues: _Cues, found: NDArray[np.int16]
) -> tuple[bool, bool]:
    """Finds a sentence's cues, and applies those that reach one mention.

    Says whether any opens a scope backward, and whether any does forward.
    """
    edges, rules = tables.edges, tables.rule
    at, looks_back, looks_ahead = start, False, False
    while at < end:
        best, best_end, best_mention, stops = NONE, at + 1, NONE, 0
        pattern = NONE
        while True:
            pattern = _next_allowed(tables.allowing, symbol, at, pattern + 1)
            if pattern == NONE:
                break
            cue_end = _match(tables, symbol, edges[pattern, 1], edges[pattern, 2], at, FORWARD)
            if cue_end < best_end:
                continue
            right = _match(tables, symbol, edges[pattern, 2], edges[pattern, 3], cue_end, FORWARD)
            if right == NONE:
                continue
            left = _match(tables, symbol, edges[pattern, 0], edges[pattern, 1], at - 1, BACKWARD)
            if left == NONE:
                continue
            rule = rules[pattern]
            if best != NONE and cue_end == best_end:  # the earlier pattern wins, but stops add up
                stops |= rule.stops if stops and rule.assertion == NONE else 0
                continue
            mention = NONE
            if rule.reach == MENTION:
                for place in range(at, right) if rule.direction == FORWARD else range(cue_end - 1, left, BACKWARD):
                    if cues.mention[place] != NONE and (mention == NONE or symbol[place] == PROBLEM):
                        mention = cues.mention[place]
                    if symbol[place] == PROBLEM:  # it is preferred to a related term on the way
                        break
                # In "(-) fever (+) cough" the fever has its sign already, so the second sign is the cough's.
                if mention == NONE or (found[mention, _OWN] != NONE and rule.direction == BACKWARD):
                    continue
            best, best_end, best_mention, stops = pattern, cue_end, mention, rule.stops
        if best != NONE:
            place = at if rules[best].direction == BACKWARD else min(best_end, end) - 1
            cues.pattern[place], cues.stops[place] = best, stops
            looks_back |= rules[best].direction == BACKWARD and rules[best].reach > MENTION
            looks_ahead |= rules[best].direction == FORWARD and rules[best].reach > MENTION
        if best_mention != NONE:
            found[best_mention, _OWN] = best
        at = best_end
    return looks_back, looks_ahead


@compiled()
def _next_allowed(allowing: NDArray[np.uint64], symbol: NDArray[np.int16], at: int, least: int) -> int:
    """The first pattern from `least` on that allows the symbols around `at`, or NONE."""
    before, first = allowing[0, symbol[at - 1]], allowing[1, symbol[at]]
    second, third = allowing[2, symbol[at + 1]], allowing[3, symbol[at + 2]]
    untried = ~np.uint64(0) << np.uint64(least & 63)
    for part in range(least >> 6, len(first)):
        bits = before[part] & first[part] & second[part] & third[part] & untried
        if bits:
            return 64 * part + int(np.log2(bits & -bits))  # its lowest bit
        untried = ~np.uint64(0)
    return NONE


@compiled()
def _match(
    tables: Tables, symbol: NDArray[np.int16], first_step: int, after_step: int, place: int, direction: int
) -> int:
    """The place past the match, or NONE. An optional step takes no symbol that the next required one would."""
    steps, accepts = tables.steps, tables.accepts
    for step in range(first_step, after_step):
        row, least, most, required = steps[step, 0], steps[step, 1], steps[step, 2], steps[step, 3]
        taken = 0
        while taken < most and accepts[row, symbol[place]]:
            if taken >= least and required != NONE and accepts[required, symbol[place]]:
                break
            place, taken = place + direction, taken + 1
        if taken < least:
            return NONE
    return place


@compiled()
def _keep_lists_whole(rules: NDArray[np.void], start: int, end: int, cues: _Cues) -> None:
    """Drops the stops that yield to a list, where an "or" follows in the clause, and makes the rest plain stops."""
    or_follows = False
    for at in range(end - 1, start - 1, -1):
        if cues.pattern[at] != NONE:
            rule, stops = rules[cues.pattern[at]], cues.stops[at]
            cues.stops[at] = stops if or_follows else stops | stops >> UNLESS_IN_LIST
            or_follows = rule.joins_list or (or_follows and not stops & _ENDS_NEGATION and rule.reach <= MENTION)


@compiled()
def _spread(
    rules: NDArray[np.void],
    symbol: NDArray[np.int16],
    cues: _Cues,
    start: int,
    end: int,
    scopes: NDArray[np.int32],
    found: NDArray[np.int16],
) -> None:
    """Walks a sentence in one direction. `scopes` holds, for each depth of brackets, each assertion's open cue."""
    direction = FORWARD if start <= end else BACKWARD
    opening, closing = (OPEN, CLOSE) if direction == FORWARD else (CLOSE, OPEN)
    depth = 0
    for at in range(start, end, direction):
        if symbol[at] == opening and depth + 1 < _DEEPEST_BRACKETS:
            depth += 1
            for value in range(_VALUES):
                scopes[depth, value] = scopes[depth - 1, value]
        elif symbol[at] == closing and depth:
            depth -= 1
        mention, pattern = cues.mention[at], cues.pattern[at]
        if mention == NONE and pattern == NONE:
            continue
        for value in range(_VALUES):
            open_cue = scopes[depth, value]
            if open_cue == NONE:
                continue
            if mention != NONE:
                found[mention, value] = open_cue
            touches_cue = symbol[at] == COLON and cues.pattern[at - 1] == open_cue  # "Denies: fever"
            if cues.stops[at] & rules[open_cue].scope and not touches_cue:
                scopes[depth, value] = NONE
        if pattern != NONE and rules[pattern].scope and rules[pattern].direction == direction:
            open_cue = scopes[depth, rules[pattern].assertion]
            if open_cue == NONE or rules[open_cue].reach <= rules[pattern].reach:
                scopes[depth, rules[pattern].assertion] = pattern
