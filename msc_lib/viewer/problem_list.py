"""The problems that some notes name: each with its kinds, its mentions by assertion, and its best evidence."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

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
    code: str | None  # the most exact one that fits those with the strongest assertion
    title: str
    kinds: dict[str, str | None]  # the more exact codes with the strongest assertion, and their titles
    mentions: dict[str, int]  # by assertion, the strongest first
    best: Any  # the latest mention with the strongest assertion: a row of problem_mentions.sql

    @property
    def assertion(self) -> str:
        return str(self.best.assertion)


def list_problems(rows: Sequence[Any]) -> list[Problem]:
    """From the rows of problem_mentions.sql, in the order of chapters and then the most mentioned first.

    Notes that say both "heart failure" and "diastolic heart failure" speak of one problem.
    """
    widest = {row.code: names().widest_code(row.code) for row in rows if row.code}
    heads = sorted(set(widest.values()), key=len)
    grouped = defaultdict(list)
    for row in rows:
        grouped[row.code and next(head for head in heads if row.code.startswith(head)), row.uncoded_term].append(row)
    problems = [_problem(code, its_rows) for (code, _), its_rows in grouped.items()]
    return sorted(problems, key=lambda each: (each.best.chapter, -each.mentions[each.assertion], each.title))


def _problem(head: str | None, rows: list[Any]) -> Problem:
    mentions: Counter[str] = Counter()
    for row in sorted(rows, key=lambda row: _STRENGTH.index(row.assertion)):
        mentions[row.assertion] += row.mentions
    strongest = [row for row in rows if row.assertion == next(iter(mentions))]
    best = max(strongest, key=lambda row: row.recency)
    codes = sorted({row.code for row in strongest if row.code})
    code = codes[0] if len(codes) == 1 else head
    # The title of a catch-all code tells a reader nothing, so the notes' own name comes first.
    if code is None or names().is_catch_all(code):
        term = names().with_apostrophes(best.term)
        title, kinds = term[:1].upper() + term[1:], codes
    else:
        title, kinds = (
            names().title(code),
            [each for each in codes if names().widest_code(each) != head and each != code],
        )
    return Problem(head, code, title, {each: names().title(each) for each in kinds}, dict(mentions), best)


def view_evidence(note: Note, sentences: list[Span], offset: int) -> Markup:
    """The sentence around the mention that starts there. A long one is cut between words."""
    [mention] = [each for each in note.segments if each.start == offset]
    since, until = sentence_at(sentences, mention.start)[0], sentence_at(sentences, mention.end - 1)[1]
    start, end = min(since, mention.start), max(until, mention.end)
    if mention.start - start > _CONTEXT_CHARACTERS:
        start = note.text.find(" ", mention.start - _CONTEXT_CHARACTERS, mention.start) + 1 or mention.start
    if end - mention.end > _CONTEXT_CHARACTERS:
        end = max(note.text.rfind(" ", mention.end, mention.end + _CONTEXT_CHARACTERS), mention.end)
    cuts = " cut-before" * (start > since) + " cut-after" * (end < until)
    return Markup('<div class="evidence{}">{}</div>').format(cuts, view_excerpt(note, start, end, [mention]))
