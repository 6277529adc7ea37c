"""Reads the rules in `cues/*.toml` into the tables that the compiled loops search. cues/README.md has the format."""

import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from msc_lib.assertion.values import ASSERTIONS
from msc_lib.text.characters import fold
from msc_lib.text.ragged import bounds_of
from msc_lib.text.words import Words

# The symbols that the code knows. No cue matches the first, and the last three end a sentence.
END_OF_NOTE, OTHER_WORD, NUMBER, PROBLEM, RELATED, OPEN, CLOSE, COLON, COMMA = range(9)
PERIOD, LINE_END, PARAGRAPH_END = range(COMMA + 1, COMMA + 4)
_MARKS = {"(": OPEN, ")": CLOSE, ":": COLON, ",": COMMA, ".": PERIOD}
_SPECIAL = {"_": OTHER_WORD, "0": NUMBER, "@": PROBLEM, "&": RELATED, **_MARKS}
_SAME_MARKS = {"[": "(", "{": "(", "]": ")", "}": ")", "–": "-", "—": "-", "−": "-", "=": ":", "|": ":"}

REACHES = ("mention", "phrase", "clause", "sentence")
MENTION, PHRASE, CLAUSE, SENTENCE = range(len(REACHES))
NONE = -1
FORWARD, BACKWARD = 1, -1
UNLESS_IN_LIST = 16
_REPEATS = {"?": (0, 1), "*": (0, 6)}
_KEYS = {"cues", "after", "before", "reach", "stops", "only", "unless_in_list", "joins_list"}
_RULE = np.dtype(
    [
        ("assertion", np.int8),  # or NONE
        ("direction", np.int8),
        ("reach", np.int8),
        ("joins_list", np.bool_),
        ("scope", np.uint32),  # the `scope_bit` of the scope that it opens, or 0
        ("stops", np.uint32),  # those of the scopes that it ends, shifted by UNLESS_IN_LIST if it yields to a list
    ]
)


class Tables(NamedTuple):
    # Places x symbols x sets of 64 patterns, as bits: the patterns that allow the symbol at that place. The places are
    # the one before a cue and its first three. Few patterns allow all four symbols, so this spares most matching.
    allowing: NDArray[np.uint64]
    edges: NDArray[np.int32]  # for each pattern, where the parts of its `_Pattern` begin and end in `steps`
    steps: NDArray[np.int32]  # as `_step_rows` gives them
    accepts: NDArray[np.bool_]
    rule: NDArray[np.void]  # for each pattern


@dataclass(frozen=True)
class Rules:
    tables: Tables
    words: Words
    word_symbols: NDArray[np.int16]  # for each of `words`, and last for any other
    mark_symbols: NDArray[np.int16]  # by code point; 0 for a mark that no cue has
    qualifies: NDArray[np.bool_]  # by symbol: whether the word is read even at the head of a mention
    names: Sequence[str]  # for each pattern, its rule
    sections: Mapping[str, int]  # the assertion that a section topic gives


class _Step(NamedTuple):
    words: frozenset[str]
    negated: bool
    least: int
    most: int


class _Pattern(NamedTuple):
    before: list[_Step]  # nearest first
    cue: list[_Step]
    after: list[_Step]


def scope_bit(assertion: int, reach: int) -> int:
    return 1 << (assertion * SENTENCE + reach - PHRASE) if reach >= PHRASE else 0


@cache
def builtin_rules() -> Rules:
    files = sorted(Path(__file__).with_name("cues").glob("*.toml"))
    return read_rules({file.stem: tomllib.loads(file.read_text("utf-8")) for file in files})


def read_rules(files: Mapping[str, Mapping[str, Any]]) -> Rules:
    """From the names and contents of TOML files, which share their lists."""
    lists, sections = (
        dict(chain(*(file.get(key, {}).items() for file in files.values()))) for key in ("lists", "sections")
    )
    grammar, qualifiers = (
        _words(chain(*(file.get(key, "").split() for file in files.values())), lists)
        for key in ("grammar", "qualifiers")
    )
    listed = [
        (f"{file}.{name}", rule, pattern)
        for file, content in files.items()
        for name, rule in content.get("rules", {}).items()
        for cue in rule["cues"]
        for pattern in _patterns(cue, lists)
    ]
    # Of two equally long cues, the one that asks more of its context wins.
    listed.sort(key=lambda each: -sum(step.least for step in each[2].before + each[2].after))
    names, rules, patterns = zip(*listed, strict=True)

    spellings = qualifiers.union(*(step.words for pattern in patterns for step in chain(*pattern)))
    symbols = _SPECIAL | {each: at for at, each in enumerate(sorted(spellings - _SPECIAL.keys()), PARAGRAPH_END + 1)}
    words = [each for each in symbols if each.isalnum()]
    marks = {
        ord(mark): symbols.get(_SAME_MARKS.get(mark, mark), 0) for mark in {*symbols, *_SAME_MARKS} - {*words, *"_@&."}
    }
    mark_symbols = np.zeros(max(marks) + 1, np.int16)
    mark_symbols[list(marks)] = list(marks.values())
    content_words = [NUMBER, RELATED, *(symbols[word] for word in words if word not in grammar)]

    def accepted(spelled: frozenset[str], negated: bool) -> NDArray[np.bool_]:
        row = np.zeros(len(symbols) + len((END_OF_NOTE, LINE_END, PARAGRAPH_END)), np.bool_)
        row[[symbols[each] for each in spelled]] = True
        row[content_words] |= row[OTHER_WORD]
        row[[LINE_END, PARAGRAPH_END]] = row[PERIOD]
        row ^= negated
        row[END_OF_NOTE] = False
        return row

    return Rules(
        tables=_tables(patterns, np.array(list(map(_effect, names, rules)), _RULE), accepted),
        words=Words.of(words),
        word_symbols=np.array([*(symbols[word] for word in words), OTHER_WORD], np.int16),
        mark_symbols=mark_symbols,
        qualifies=accepted(qualifiers, False),
        names=names,
        sections={topic: ASSERTIONS.index(assertion) for topic, assertion in sections.items()},
    )


def _tables(
    patterns: Sequence[_Pattern], rule: NDArray[np.void], accepted: Callable[[frozenset[str], bool], NDArray[np.bool_]]
) -> Tables:
    steps = [step for pattern in patterns for step in chain(*pattern)]
    rows = {each: row for row, each in enumerate(dict.fromkeys(step[:2] for step in steps))}
    accepts = np.array([accepted(*each) for each in rows])
    edges = bounds_of(np.array([len(part) for pattern in patterns for part in pattern]))
    allowed = np.zeros((-(-len(patterns) // 64) * 64, 4, accepts.shape[1]), np.bool_)
    for index, (before, cue, after) in enumerate(patterns):
        for places, part in ((allowed[index, :1], before), (allowed[index, 1:], cue + after)):
            _allow(places, [(accepts[rows[step[:2]]], step.least, step.most) for step in part])
    return Tables(
        allowing=np.packbits(allowed.transpose(1, 2, 0).copy(), axis=2, bitorder="little").view("<u8"),
        edges=edges[3 * np.arange(len(patterns))[:, None] + np.arange(4)].astype(np.int32),
        steps=np.array([row for pattern in patterns for part in pattern for row in _step_rows(part, rows)], np.int32),
        accepts=accepts,
        rule=rule,
    )


def _allow(places: NDArray[np.bool_], steps: Iterable[tuple[NDArray[np.bool_], int, int]]) -> None:
    """Marks the symbols that may stand at each of the first places of a match. Past its end, any may."""
    earliest = latest = 0  # where the step begins
    for accepted, least, most in steps:
        places[earliest : latest + most] |= accepted
        earliest, latest = earliest + least, latest + most
    places[earliest:] = True


def _step_rows(steps: Sequence[_Step], rows: Mapping[tuple[frozenset[str], bool], int]) -> Iterator[tuple[int, ...]]:
    """Each step's row of `accepts`, the least and the most symbols that it takes, and the next required step's row."""
    for index, step in enumerate(steps):
        required = next((rows[later[:2]] for later in steps[index + 1 :] if later.least), NONE)
        yield rows[step[:2]], step.least, step.most, required


def _effect(name: str, rule: Mapping[str, Any]) -> tuple[int, ...]:
    """As a row of `_RULE`."""
    if unknown := rule.keys() - _KEYS:
        raise ValueError(f"The rule {name} has the key {min(unknown)!r}. A rule's keys are {sorted(_KEYS)}.")
    assertion = reach = NONE
    if opened := rule.get("after") or rule.get("before"):
        assertion, reach = ASSERTIONS.index(opened), REACHES.index(rule["reach"])
    stopped = map(ASSERTIONS.index, rule.get("only", ASSERTIONS))
    reaches = range(REACHES.index(rule["stops"]) + 1 if "stops" in rule else 0)
    stops = sum(scope_bit(*each) for each in product(stopped, reaches))
    stops <<= UNLESS_IN_LIST if rule.get("unless_in_list") else 0
    direction = BACKWARD if "before" in rule else FORWARD
    return assertion, direction, reach, rule.get("joins_list", False), scope_bit(assertion, reach), stops


def _patterns(cue: str, lists: Mapping[str, Any]) -> Iterator[_Pattern]:
    before, _, rest = cue.rpartition(" < ")
    middle, _, after = rest.partition(" > ")
    for left, steps, right in product(*(_expand(part, lists) for part in (before, middle, after))):
        # Patterns are looked up by their first symbol, so an optional first step makes two of them.
        for skipped, step in enumerate(steps):
            again = [step._replace(least=0, most=step.most - 1)] if step.most > 1 else []
            yield _Pattern(left[::-1], [step._replace(least=1, most=1), *again, *steps[skipped + 1 :]], right)
            if step.least:
                break


def _expand(text: str, lists: Mapping[str, Any]) -> list[list[_Step]]:
    """Each run of steps that the text stands for. There are several if it names a list of phrases."""
    choices = []
    for part in text.split():
        if part.startswith("{") and isinstance(phrases := lists.get(part[1:-1]), list):
            choices.append([steps for phrase in phrases for steps in _expand(phrase, lists)])
            continue
        least, most = _REPEATS.get(part[1:][-1:], (1, 1))
        words = part if least else part[:-1]
        choices.append([[_Step(_words(words.removeprefix("!").split("|"), lists), words[0] == "!", least, most)]])
    return [list(chain(*choice)) for choice in product(*choices)]


def _words(names: Iterable[str], lists: Mapping[str, Any]) -> frozenset[str]:
    return frozenset().union(
        *(_words(lists[name[1:-1]].split(), lists) if name.startswith("{") else [fold(name)] for name in names)
    )
