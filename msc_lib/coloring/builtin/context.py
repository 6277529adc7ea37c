"""What a match leaves open, and the words around it settle: its sense, its site and its side."""

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.builtin.dictionary import CUE_PLACES, POINTS_TO_A_SITE, QUALIFIES, Tables, cue_key
from msc_lib.coloring.builtin.search import Ints, Text
from msc_lib.text.compiled import compiled
from msc_lib.text.key_index import UNKNOWN, Buckets, find_key
from msc_lib.text.tokens import PAUSE, SENTENCE

Bools = NDArray[np.bool_]
_BEFORE, _AFTER, _NEAR, _TOPIC = range(len(CUE_PLACES))
_NEIGHBOR_POINTS, _TOPIC_POINTS, _NEAR_WORDS = 3, 2, 12
_FARTHEST_SIDE, _FARTHEST_SITE, _HALF_DISTANCE = 3, 200, 5  # in tokens; at the last, a word has about half a vote
_EARLIER_SENTENCE, _LATER_SENTENCE, _PAST_A_LABEL = 0.4, 0.2, 0.5
_FEWEST_VOTES, _SHARE_OF_LEADER = 0.01, 0.5
_COLON = ord(":")


@compiled(allocates=False)
def choose_senses(
    senses: Ints, known: Buckets, text: Text, first: Ints, after: Ints, entry: Ints, doubtful: Bools, cues: Ints
) -> None:
    """Changes each ambiguous word's `entry` to that of the sense with the most points. On a tie it is the earliest.

    A `doubtful` one needs a point, or it gets UNKNOWN. A column of `cues` has three symbols: of the punctuation before
    the word, of that after it, and of its section's topic.
    """
    symbol, boundary, note = text.symbol, text.boundary, text.note
    for match in range(len(entry)):
        start, end, word = first[match], after[match], entry[match]
        before = symbol[start - 1] if boundary[start] < PAUSE else cues[0, match]
        behind = symbol[end] if end < len(symbol) and boundary[end] < PAUSE else cues[1, match]
        most, entry[match] = 0 if doubtful[match] else -1, UNKNOWN
        for sense in range(word + 1, word + 1 + senses[word]):
            points = _NEIGHBOR_POINTS * (find_key(known, cue_key(sense, _BEFORE, before)) != UNKNOWN)
            points += _NEIGHBOR_POINTS * (find_key(known, cue_key(sense, _AFTER, behind)) != UNKNOWN)
            points += _TOPIC_POINTS * (find_key(known, cue_key(sense, _TOPIC, cues[2, match])) != UNKNOWN)
            for near in range(max(start - _NEAR_WORDS, 0), min(end + _NEAR_WORDS, len(symbol))):
                if note[near] == note[start] and not start <= near < end:
                    points += find_key(known, cue_key(sense, _NEAR, symbol[near])) != UNKNOWN
            if points > most:
                most, entry[match] = points, sense


@compiled(allocates=False)
def choose_sites(tables: Tables, text: Text, first: Ints, entry: Ints, votes: NDArray[np.float64]) -> None:
    """Gives a wording that names no site, such as "the fracture", the one that the words around it point to most.

    A word counts for less the farther off it is, and for less again in another sentence or past a label such as
    "EYES:". `entry` changes in place, and `votes` is room for each site's.
    """
    symbol, boundary, note = text.symbol, text.boundary, text.note
    for match in range(len(entry)):
        if tables.sited_row[entry[match]] == UNKNOWN:
            continue
        start, entries = first[match], tables.sited_entry[tables.sited_row[entry[match]]]
        for site in range(len(votes)):
            votes[site] = 0
        for step in (-1, 1):
            weight = 1.0
            for distance in range(1, _FARTHEST_SITE):
                near = start + step * distance
                if not 0 <= near < len(symbol) or note[near] != note[start]:
                    break
                crossed = near + (step < 0)
                if boundary[crossed] == SENTENCE:
                    weight = min(weight, _EARLIER_SENTENCE if step < 0 else _LATER_SENTENCE)
                elif text.mark[crossed] == _COLON and weight < 1:
                    weight *= _PAST_A_LABEL
                if tables.role[symbol[near]] & POINTS_TO_A_SITE:
                    for each in range(tables.site_bounds[symbol[near]], tables.site_bounds[symbol[near] + 1]):
                        votes[tables.sites[each]] += weight / (distance + _HALF_DISTANCE)
        # Where the text is plainly about a site that has no code for this wording, a faint one does not count.
        best, most = UNKNOWN, _FEWEST_VOTES
        for site in range(len(votes)):
            most = max(most, _SHARE_OF_LEADER * votes[site])
        for site in range(len(votes)):
            if entries[site] != UNKNOWN and votes[site] >= most:
                best, most = entries[site], votes[site]
        entry[match] = entry[match] if best == UNKNOWN else best


@compiled(allocates=False)
def take_in_sides(
    role: NDArray[np.uint8],
    side: NDArray[np.int8],
    symbol: Ints,
    boundary: NDArray[np.uint8],
    first: Ints,
    after: Ints,
    sides: NDArray[np.int8],
) -> None:
    """Notes each match's side in `sides`. A match grows to take in a side among the qualifiers before it."""
    for match in range(len(first)):
        at, earliest = first[match], max(after[match - 1] if match else 0, first[match] - _FARTHEST_SIDE)
        while at > earliest and boundary[at] < PAUSE and role[symbol[at - 1]] & QUALIFIES:
            at -= 1
            if side[symbol[at]]:
                first[match] = at
                break
        for at in range(first[match], after[match]):
            sides[match] = sides[match] or side[symbol[at]]
