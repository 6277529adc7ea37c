"""The problems that some notes name: each with its kinds, its mentions by assertion, and its best evidence."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from markupsafe import Markup

from msc_lib.document import Note
from msc_lib.viewer.names import names
from msc_lib.viewer.note_view import Span, sentence_at, view_excerpt

# From the one that says most about the patient.
_STRENGTH = ("present", "possible", "family", "hypothetical", "absent")
_CONTEXT_CHARACTERS = 120


@dataclass(frozen=True)
class Problem:
    family: str | None  # the code under which all its mentions stand
    codes: list[str]  # of those with the strongest assertion
    mentions: dict[str, int]  # by assertion, the strongest first
    best: Any  # the latest mention with the strongest assertion: a row of problem_mentions.sql

    @property
    def assertion(self) -> str:
        return str(self.best.assertion)


class Evidence(NamedTuple):
    # In the note's own words. ICD's title may say more than the note does: E11.9 is "without complications".
    name: str
    html: Markup


def list_problems(rows: Sequence[Any]) -> list[Problem]:
    """From the rows of problem_mentions.sql, in the order of chapters and codes.

    Notes that say both "heart failure" and "diastolic heart failure" speak of one problem.
    """
    families = sorted({_family(row.code) for row in rows if row.code}, key=len)
    grouped = defaultdict(list)
    for row in rows:
        family = row.code and next(each for each in families if row.code.startswith(each))
        grouped[family, row.uncoded_term].append(row)
    problems = [_problem(family, its_rows) for (family, _), its_rows in grouped.items()]
    return sorted(problems, key=lambda each: (each.best.chapter, each.family or "~", each.best.term))


def _family(code: str) -> str:
    """Not a category such as "Other diseases of liver", whose codes are different problems."""
    widest = names().widest_code(code)
    return code if names().is_catch_all(widest) else widest


def _problem(family: str | None, rows: list[Any]) -> Problem:
    mentions: Counter[str] = Counter()
    for row in sorted(rows, key=lambda row: _STRENGTH.index(row.assertion)):
        mentions[row.assertion] += row.mentions
    strongest = [row for row in rows if row.assertion == next(iter(mentions))]
    best = max(strongest, key=lambda row: (row.recency, len(row.term)))
    return Problem(family, sorted({row.code for row in strongest if row.code}), dict(mentions), best)


def view_evidence(note: Note, sentences: list[Span], offset: int) -> Evidence:
    """The sentence around the mention that starts there. A long one is cut between words."""
    [mention] = [each for each in note.segments if each.start == offset]
    since, until = sentence_at(sentences, mention.start)[0], sentence_at(sentences, mention.end - 1)[1]
    start, end = min(since, mention.start), max(until, mention.end)
    if mention.start - start > _CONTEXT_CHARACTERS:
        start = note.text.find(" ", mention.start - _CONTEXT_CHARACTERS, mention.start) + 1 or mention.start
    if end - mention.end > _CONTEXT_CHARACTERS:
        end = max(note.text.rfind(" ", mention.end, mention.end + _CONTEXT_CHARACTERS), mention.end)
    cuts = " cut-before" * (start > since) + " cut-after" * (end < until)
    name = " ".join(mention.text.split())
    html = Markup('<div class="evidence{}">{}</div>').format(cuts, view_excerpt(note, start, end, [mention]))
    return Evidence(name[:1].upper() + name[1:], html)
