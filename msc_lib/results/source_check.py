"""Stops a run whose source looks damaged, by comparing it with the last reading that was accepted.

A reading is kept as a profile: a few totals, and a sample of notes and of admissions. Each sample holds the ids with
the lowest hashes, so two readings sample the same ids.

Damage can be a small share of the whole source and still be all that matters. So each category of notes is also judged
on its own, and so are the admissions that the latest loads have added.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from psycopg2.extras import Json

from msc_lib.errors import MscError
from msc_lib.icd.codes import UNMAPPED, chapter_of
from msc_lib.postgres.database import Transaction
from msc_lib.sources.billing import Billing
from msc_lib.sources.database_source import DatabaseSource
from msc_lib.sources.source import Patient, unique_key
from msc_lib.text.patients import sample_rank

_TOLERATED_SHARE = 0.05
_TOLERATED_COUNT = 3  # at a small site, one correction is a large share
_TOLERATED_COUNT_IN_CATEGORY = 9  # higher, since among many small categories some have a few changes by chance
_FEWEST_NEW_ADMISSIONS = 50  # fewer may be unusual by chance, so they wait for the next loads
_TOLERATED_SHARE_OF_NEW_CODES = 0.2  # the invalid share of a few hundred rows varies more than a whole table's
_SAMPLE_SIZE = 2000
_NOTE_SIGNS = {
    "gone": "are gone, blank or marked as errors",
    "moved": "have moved to another patient or admission",
    "cut": "have lost over half of their text",
}
_INVALID = "hold no valid code, as when ICD-10 codes are in an ICD-9 column"

NoteSample = dict[str, dict[str, Any] | None]  # a note that is left out is None


@dataclass(frozen=True)
class SourceProfile:
    admissions: int = 0  # those with diagnoses
    diagnoses: int = 0
    invalid_diagnoses: int = 0
    # Both samples are keyed by a hash of the id.
    sampled_notes: NoteSample = field(default_factory=dict)
    sampled_codes: dict[str, list[str]] = field(default_factory=dict)
    # Any other admission counts as new. New ones join this list once there are enough of them to judge.
    judged_admissions: list[int] = field(default_factory=list)


class NoteChanges(NamedTuple):
    """What has become of one category's notes."""

    category: str
    notes: int
    gone: int = 0
    moved: int = 0
    cut: int = 0


def sample_notes(source: DatabaseSource) -> NoteSample:
    notes = {
        _note_key(note["note_id"]): None
        if note["skip_reason"]
        else {
            "category": note["category"],
            "ids": [note["patient_id"], note["encounter_id"]],
            "bytes": int(note["bytes"]),
        }
        for batch in source.inventory(sample=_SAMPLE_SIZE)
        for note in batch.to_pylist()
    }
    return {key: notes[key] for key in sorted(notes)[:_SAMPLE_SIZE]}


def check_source(
    transaction: Transaction,
    notes: NoteSample,
    billing: Billing | None,
    *,
    published: Sequence[NoteChanges] = (),
    confirmed: bool = False,
) -> None:
    """Refuses a damaged source unless a person has confirmed it. Otherwise later runs compare with this reading.

    With no `billing`, the diagnoses are neither checked nor accepted. `published` counts every published note, since
    a filter may have published only a part of the source that is too small to show in the sample.
    """
    before = _accepted_source(transaction)
    now = replace(before, sampled_notes=notes)
    findings = [*_note_damage(published, "published"), *_note_damage(_note_changes(before, now), "sampled")]
    if billing:
        now = _with_billing(now, billing)
        findings += _billing_damage(before, now)
        admissions = billing.admissions["admission"].to_numpy()
        is_new = ~np.isin(admissions, np.array(before.judged_admissions, np.int64))
        if is_new.all():  # there are none to compare them with
            now = replace(now, judged_admissions=admissions.tolist())
        elif is_new.sum() >= _FEWEST_NEW_ADMISSIONS:
            findings += _damage_of_new_admissions(billing, is_new)
            now = replace(now, judged_admissions=admissions.tolist())
    if findings and not confirmed:
        raise MscError(
            f"The source looks damaged. {' '.join(findings)} Nothing was changed. If the source is being reloaded or "
            "was loaded wrongly, run again when it is mended; if it is right, trigger msc_annotate with "
            "confirm_removal."
        )
    accept_source(transaction, now)


def accept_source(transaction: Transaction, profile: SourceProfile) -> None:
    transaction.run("UPDATE msc_data.accepted_source SET profile = %(profile)s", profile=Json(vars(profile)))


def leave_out(transaction: Transaction, patient: Patient, note_ids: Sequence[str]) -> None:
    """Takes a forgotten patient out of the accepted reading, so that the next one does not seem to have lost them.

    The totals fall by their sampled admissions only. Where the sample is not everything, one patient hardly counts.
    """
    before = _accepted_source(transaction)
    encounter_ids = pa.array(patient.encounter_ids, pa.string())
    admissions = unique_key(encounter_ids, pa.repeat(patient.source, len(encounter_ids))).to_numpy()
    their_admissions, their_notes = {f"{rank:016x}" for rank in sample_rank(admissions)}, set(map(_note_key, note_ids))
    their_codes = [codes for key, codes in before.sampled_codes.items() if key in their_admissions]
    without = replace(
        before,
        admissions=before.admissions - len(their_codes),
        diagnoses=before.diagnoses - sum(map(len, their_codes)),
        sampled_notes={
            key: note
            for key, note in before.sampled_notes.items()
            if key not in their_notes and not (note and note["ids"][0] == patient.patient_id)
        },
        sampled_codes={key: codes for key, codes in before.sampled_codes.items() if key not in their_admissions},
        judged_admissions=sorted(set(before.judged_admissions) - set(admissions.tolist())),
    )
    accept_source(transaction, without)


def _accepted_source(transaction: Transaction) -> SourceProfile:
    return SourceProfile(**transaction.value("SELECT profile FROM msc_data.accepted_source FOR UPDATE") or {})


def _note_key(note_id: str | None) -> str:
    return sha256((note_id or "").encode()).hexdigest()[:16]


def _is_many(part: float, whole: int, tolerated_count: int = _TOLERATED_COUNT) -> bool:
    return part > max(_TOLERATED_SHARE * whole, tolerated_count)


def _note_changes(before: SourceProfile, now: SourceProfile) -> list[NoteChanges]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for old, new in _paired(before.sampled_notes, now.sampled_notes):
        count = counts[old["category"]]
        count["notes"] += 1
        if new is None:
            count["gone"] += 1
        else:
            count["moved"] += _has_other_ids(old["ids"], new["ids"])
            count["cut"] += 2 * new["bytes"] < old["bytes"]
    return [NoteChanges(category, **count) for category, count in counts.items()]


def _has_other_ids(before: list[str | None], now: list[str | None]) -> bool:
    """A note that gains an admission has not moved."""
    return any(old is not None and old != new for old, new in zip(before, now, strict=True))


def _note_damage(changes: Sequence[NoteChanges], which: str) -> Iterator[str]:
    """A sentence for each sign that shows in all the notes, or else in a category: the one with the most such notes."""
    notes = sum(each.notes for each in changes)
    for sign, wording in _NOTE_SIGNS.items():
        counts = [(getattr(each, sign), each.notes, each.category) for each in changes]
        total = sum(part for part, _, _ in counts)
        if _is_many(total, notes):
            yield f"{total:,} of {notes:,} {which} notes {wording}."
        elif damaged := [each for each in counts if _is_many(each[0], each[1], _TOLERATED_COUNT_IN_CATEGORY)]:
            part, whole, category = max(damaged)
            yield f"In the category {category[:100]!r}, {part:,} of {whole:,} {which} notes {wording}."


def _with_billing(profile: SourceProfile, billing: Billing) -> SourceProfile:
    ranks = sample_rank(billing.admissions["admission"].to_numpy())
    lowest = np.argsort(ranks)[:_SAMPLE_SIZE]
    codes = billing.codes_of(billing.admissions.take(lowest)).to_pylist() if len(lowest) else []
    return replace(
        profile,
        admissions=len(billing.admissions),
        diagnoses=billing.rows,
        invalid_diagnoses=billing.unmapped_rows,
        sampled_codes={f"{rank:016x}": each for rank, each in zip(ranks[lowest], codes, strict=True)},
    )


def _billing_damage(before: SourceProfile, now: SourceProfile) -> list[str]:
    """With no earlier reading, only invalid codes can show."""
    pairs = _paired(before.sampled_codes, now.sampled_codes)
    # A coder changes a code or two. When most of an admission's codes change, they are probably another's.
    replaced = sum(
        len(old) for old, new in pairs if new and 2 * len(set(old) & set(new)) < min(len(set(old)), len(set(new)))
    )
    usual_invalid = before.invalid_diagnoses / max(before.diagnoses, 1) * now.diagnoses
    signs = [
        (before.admissions - now.admissions, before.admissions, "{} admissions with diagnoses are gone."),
        (before.diagnoses - now.diagnoses, before.diagnoses, "{} diagnosis rows are gone."),
        (
            sum(not new for _, new in pairs),
            len(pairs),
            "{} sampled admissions have no diagnoses under their encounter_id.",
        ),
        (
            replaced,
            sum(len(old) for old, _ in pairs),
            "{} sampled diagnoses were of an admission that now has other codes, as when encounter_id has shifted.",
        ),
        (now.invalid_diagnoses - usual_invalid, now.diagnoses, f"Another {{}} diagnosis rows {_INVALID}."),
    ]
    return [finding.format(f"{part:,.0f} of {whole:,}") for part, whole, finding in signs if _is_many(part, whole)]


def _damage_of_new_admissions(billing: Billing, is_new: NDArray[np.bool_]) -> Iterator[str]:
    """Compares them with the other admissions of the same reading, so a clean-up of old rows raises no alarm."""
    versions_and_codes = (code.split(":", 1) for code in billing.codes)
    is_invalid = np.array([chapter_of(code, int(version)) == UNMAPPED for version, code in versions_and_codes])
    new, old = (pc.list_flatten(billing.admissions["code_ids"].filter(each)).to_numpy() for each in (is_new, ~is_new))
    added = int(is_new.sum())
    if 2 * len(new) / added < len(old) / (len(is_new) - added):
        yield f"{added:,} admissions are new, with under half the usual number of diagnoses."
    if is_invalid[new].mean() > is_invalid[old].mean() + _TOLERATED_SHARE_OF_NEW_CODES:
        yield f"{is_invalid[new].sum():,} of the {len(new):,} diagnosis rows of new admissions {_INVALID}."


def _paired(before: Mapping[str, Any], now: Mapping[str, Any]) -> list[tuple[Any, Any]]:
    """Each earlier entry with the present one, or with None. A full sample says nothing of hashes above its highest."""
    highest = max(now) if len(now) == _SAMPLE_SIZE else "g"  # above every hexadecimal hash
    return [(old, now.get(key)) for key, old in before.items() if old and key <= highest]
