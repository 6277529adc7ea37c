"""Reads the rules in `cues/*.toml` into the tables that the compiled loops search. docs/assertion.md has the format."""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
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

# The symbols that are no particular word or mark. The last three end a sentence, and no cue matches the first.
END_OF_NOTE, OTHER_WORD, NUMBER, PROBLEM, RELATED, OPEN, CLOSE, COLON, PERIOD, LINE_END, PARAGRAPH_END = range(11)
_SPECIAL = {"_": OTHER_WORD, "0": NUMBER, "@": PROBLEM, "&": RELATED, "(": OPEN, ")": CLOSE, ":": COLON, ".": PERIOD}
_SAME_MARKS = {"[": "(", "{": "(", "]": ")", "}": ")", "–": "-", "—": "-", "−": "-", "=": ":", "|": ":"}
_MARKS_BELOW = 0x2800

REACHES = ("mention", "phrase", "clause", "sentence")
MENTION, PHRASE, CLAUSE, SENTENCE = range(len(REACHES))
NONE = -1
FORWARD, BACKWARD = 1, -1
UNLESS_IN_LIST = 16
_MOST_REPEATS = 6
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
_KEYS = {"cues", "after", "before", "reach", "stops", "only", "unless_in_list", "joins_list"}


class Tables(NamedTuple):
    """A pattern is three runs of steps: what stands before the cue (nearest first), the cue, and what follows it."""

    candidate_bounds: NDArray[np.int64]  # for each symbol, its part of `candidates`
    candidates: NDArray[np.int32]  # the patterns whose cue may begin with it
    pattern_steps: NDArray[np.int32]  # for each pattern, the four edges of its runs in `steps`
    steps: NDArray[np.int32]  # each one's row of `accepts`, and the least and the most symbols that it takes
    accepts: NDArray[np.bool_]
    rule: NDArray[np.void]  # for each pattern


@dataclass(frozen=True)
class Rules:
    tables: Tables
    words: Words
    word_symbols: NDArray[np.int16]  # for each of `words`, and last for any other
    mark_symbols: NDArray[np.int16]  # by code point; 0 for a mark that no cue has
    qualifies: NDArray[np.bool_]  # by symbol: whether the word is read even at the head of a problem
    names: Sequence[str]  # for each pattern, its rule
    sections: Mapping[str, int]  # the assertion that a section topic gives


class _Step(NamedTuple):
    words: frozenset[str]
    negated: bool = False
    least: int = 1
    most: int = 1


def scope_bit(assertion: int, reach: int) -> int:
    return 1 << (assertion * SENTENCE + reach - PHRASE) if reach >= PHRASE else 0


@cache
def builtin_rules() -> Rules:
    files = sorted(Path(__file__).with_name("cues").glob("*.toml"))
    return read_rules({file.stem: file.read_text("utf-8") for file in files})


def read_rules(files: Mapping[str, str]) -> Rules:
    """From the names and texts of TOML files, which share their lists."""
    parsed = {name: tomllib.loads(text) for name, text in files.items()}
    lists = {name: each for file in parsed.values() for name, each in file.get("lists", {}).items()}
    sections = {topic: each for file in parsed.values() for topic, each in file.get("sections", {}).items()}
    patterns = [
        (f"{file}.{name}", _effect(f"{file}.{name}", rule), runs)
        for file, content in parsed.items()
        for name, rule in content.get("rules", {}).items()
        for cue in rule["cues"]
        for runs in _patterns(cue, lists)
    ]
    # Of two equally long cues, the one that asks more of its context wins.
    patterns.sort(key=lambda each: -sum(step.least for step in each[2][0] + each[2][2]))
    names, effects, runs = zip(*patterns, strict=True)
    steps = list(chain.from_iterable(chain(*runs)))
    sets = {each: row for row, each in enumerate(dict.fromkeys((step.words, step.negated) for step in steps))}
    grammar, qualifiers = (
        _words([word for file in parsed.values() for word in file.get(key, "").split()], lists)
        for key in ("grammar", "qualifiers")
    )
    spellings = sorted(qualifiers.union(*(words for words, _ in sets)) - _SPECIAL.keys())
    symbols = _SPECIAL | {spelling: symbol for symbol, spelling in enumerate(spellings, PARAGRAPH_END + 1)}
    words = [spelling for spelling in spellings if spelling.isalnum()]
    content = [NUMBER, RELATED, *(symbols[word] for word in words if word not in grammar)]
    accepts = np.array([_accepted(each, negated, symbols, content) for each, negated in sets])
    edges = bounds_of(np.array([len(run) for each in runs for run in each]))
    begins_with, candidates = np.nonzero(accepts[[sets[cue[0][:2]] for _, cue, _ in runs]].T)
    tables = Tables(
        candidate_bounds=bounds_of(np.bincount(begins_with, minlength=accepts.shape[1])),
        candidates=candidates.astype(np.int32),
        pattern_steps=edges[3 * np.arange(len(runs))[:, None] + np.arange(4)].astype(np.int32),
        steps=np.array([(sets[step[:2]], step.least, step.most) for step in steps], np.int32),
        accepts=accepts,
        rule=np.array(list(effects), _RULE),
    )
    marks = np.zeros(_MARKS_BELOW, np.int16)
    for mark in {*spellings, *"():", *_SAME_MARKS} - {*words}:
        marks[ord(mark)] = symbols.get(_SAME_MARKS.get(mark, mark), 0)
    word_symbols = np.array([*(symbols[word] for word in words), OTHER_WORD], np.int16)
    topics = {topic: ASSERTIONS.index(assertion) for topic, assertion in sections.items()}
    return Rules(
        tables, Words.of(words), word_symbols, marks, _accepted(qualifiers, False, symbols, content), names, topics
    )


def _effect(name: str, rule: Mapping[str, Any]) -> tuple[int, ...]:
    if unknown := rule.keys() - _KEYS:
        raise ValueError(f"The rule {name} has the key {min(unknown)!r}. A rule's keys are {sorted(_KEYS)}.")
    assertion = reach = NONE
    if opened := rule.get("after") or rule.get("before"):
        assertion, reach = ASSERTIONS.index(opened), REACHES.index(rule["reach"])
    stopped = product(
        map(ASSERTIONS.index, rule.get("only", ASSERTIONS)), range(REACHES.index(rule.get("stops", "mention")) + 1)
    )
    stops = sum(scope_bit(*each) for each in stopped) << UNLESS_IN_LIST * rule.get("unless_in_list", False)
    direction = BACKWARD if "before" in rule else FORWARD
    return assertion, direction, reach, rule.get("joins_list", False), scope_bit(assertion, reach), stops


def _patterns(cue: str, lists: Mapping[str, Any]) -> Iterator[tuple[list[_Step], list[_Step], list[_Step]]]:
    before, _, rest = cue.rpartition(" < ")
    middle, _, after = rest.partition(" > ")
    for left, steps, right in product(*(_expand(part, lists) for part in (before, middle, after))):
        # Patterns are looked up by their first symbol, so an optional first step makes two of them.
        for skipped, step in enumerate(steps):
            again = [step._replace(least=0, most=step.most - 1)] if step.most > 1 else []
            yield left[::-1], [step._replace(least=1, most=1), *again, *steps[skipped + 1 :]], right
            if step.least:
                break


def _expand(text: str, lists: Mapping[str, Any]) -> list[list[_Step]]:
    """Each run of steps that the text stands for. There are several if it names a list of phrases."""
    choices = []
    for part in text.split():
        if isinstance(phrases := lists.get(part.strip("{}")), list) and part.startswith("{"):
            choices.append([steps for phrase in phrases for steps in _expand(phrase, lists)])
            continue
        least, most = {"?": (0, 1), "*": (0, _MOST_REPEATS)}.get(part[1:][-1:], (1, 1))
        words = part if least else part[:-1]
        negated = words.startswith("!")
        choices.append([[_Step(_words(words.removeprefix("!").split("|"), lists), negated, least, most)]])
    return [list(chain(*choice)) for choice in product(*choices)]


def _words(names: Sequence[str], lists: Mapping[str, Any]) -> frozenset[str]:
    return frozenset().union(
        *(_words(lists[name[1:-1]].split(), lists) if name.startswith("{") else [fold(name)] for name in names)
    )


def _accepted(
    words: frozenset[str], negated: bool, symbols: Mapping[str, int], content: list[int]
) -> NDArray[np.bool_]:
    row = np.zeros(max(*symbols.values(), PARAGRAPH_END) + 1, np.bool_)
    row[[symbols[word] for word in words]] = True
    row[content] |= row[OTHER_WORD]
    row[[LINE_END, PARAGRAPH_END]] = row[PERIOD]
    row ^= negated
    row[END_OF_NOTE] = False
    return row
