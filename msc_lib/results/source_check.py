"""Stops a run whose source looks damaged, by comparing it with the last reading that was accepted.

A reading is kept as a profile: a few totals, and a sample of notes and of admissions. Each sample holds the ids with
the lowest hashes, so two readings sample the same ids.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from hashlib import sha256
from typing import Any

import numpy as np
from psycopg2.extras import Json

from msc_lib.errors import MscError
from msc_lib.postgres.database import Transaction
from msc_lib.sources.billing import Billing
from msc_lib.sources.database_source import DatabaseSource
from msc_lib.text.patients import sample_rank

TOLERATED_SHARE = 0.05
_TOLERATED_COUNT = 3  # at a small site, one correction is a large share
_SAMPLE_SIZE = 2000


@dataclass(frozen=True)
class SourceProfile:
    admissions: int = 0  # those with diagnoses
    diagnoses: int = 0
    invalid_diagnoses: int = 0
    # Both samples are keyed by a hash of the id. A note that is left out is None.
    sampled_notes: dict[str, dict[str, Any] | None] = field(default_factory=dict)
    sampled_codes: dict[str, list[str]] = field(default_factory=dict)


def check_source(transaction: Transaction, source: DatabaseSource, billing: Billing, *, confirmed: bool) -> None:
    """Refuses a damaged source unless a person has confirmed it. Otherwise later runs compare with this reading."""
    profile = profile_source(source, billing)
    if not confirmed and (findings := find_damage(transaction, profile)):
        raise damaged_source(findings)
    accept_source(transaction, profile)


def damaged_source(findings: list[str]) -> MscError:
    return MscError(
        f"The source looks damaged. {' '.join(findings)} Nothing was changed. If the source is being reloaded or was "
        "loaded wrongly, run again when it is mended; if it is right, trigger msc_annotate with confirm_removal."
    )


def profile_source(source: DatabaseSource, billing: Billing) -> SourceProfile:
    notes = {
        sha256((note["note_id"] or "").encode()).hexdigest()[:16]: (
            None if note["skip_reason"] else {"ids": [note["subject_id"], note["hadm_id"]], "bytes": int(note["bytes"])}
        )
        for batch in source.inventory(sample=_SAMPLE_SIZE)
        for note in batch.to_pylist()
    }
    ranks = sample_rank(billing.admissions["admission"].to_numpy())
    lowest = np.argsort(ranks)[:_SAMPLE_SIZE]
    codes = billing.codes_of(billing.admissions.take(lowest)).to_pylist() if len(lowest) else []
    return SourceProfile(
        admissions=len(billing.admissions),
        diagnoses=billing.rows,
        invalid_diagnoses=billing.unmapped_rows,
        sampled_notes={key: notes[key] for key in sorted(notes)[:_SAMPLE_SIZE]},
        sampled_codes={f"{rank:016x}": each for rank, each in zip(ranks[lowest], codes, strict=True)},
    )


def find_damage(transaction: Transaction, profile: SourceProfile) -> list[str]:
    """A sentence for each sign of damage. With no earlier reading, only invalid codes can show."""
    before = SourceProfile(**transaction.value("SELECT profile FROM msc_data.accepted_source") or {})
    return [
        f"{finding.format(f'{part:,.0f} of {whole:,}')}."
        for part, whole, finding in (*_note_changes(before, profile), *_billing_changes(before, profile))
        if part > max(TOLERATED_SHARE * whole, _TOLERATED_COUNT)
    ]


def accept_source(transaction: Transaction, profile: SourceProfile) -> None:
    transaction.run("UPDATE msc_data.accepted_source SET profile = %(profile)s", profile=Json(asdict(profile)))


def _note_changes(before: SourceProfile, now: SourceProfile) -> list[tuple[float, int, str]]:
    pairs = _paired(before.sampled_notes, now.sampled_notes)
    kept = [(old, new) for old, new in pairs if new]
    moved = sum(_has_other_ids(old["ids"], new["ids"]) for old, new in kept)
    cut = sum(2 * new["bytes"] < old["bytes"] for old, new in kept)
    return [
        (len(pairs) - len(kept), len(pairs), "{} sampled notes are gone, blank or marked as errors"),
        (moved, len(pairs), "{} sampled notes have moved to another patient or admission"),
        (cut, len(pairs), "{} sampled notes have lost over half of their text"),
    ]


def _has_other_ids(before: list[str | None], now: list[str | None]) -> bool:
    """A note that gains an admission has not moved."""
    return any(old is not None and old != new for old, new in zip(before, now, strict=True))


def _billing_changes(before: SourceProfile, now: SourceProfile) -> list[tuple[float, int, str]]:
    pairs = _paired(before.sampled_codes, now.sampled_codes)
    # A coder changes a code or two. When most of an admission's codes change, they are probably another's.
    replaced = sum(
        len(old) for old, new in pairs if new and 2 * len(set(old) & set(new)) < min(len(set(old)), len(set(new)))
    )
    added = now.admissions - before.admissions
    is_thin = 2 * (now.diagnoses - before.diagnoses) * before.admissions < added * before.diagnoses
    usual_invalid = before.invalid_diagnoses / max(before.diagnoses, 1) * now.diagnoses
    return [
        (-added, before.admissions, "{} admissions with diagnoses are gone"),
        (before.diagnoses - now.diagnoses, before.diagnoses, "{} diagnosis rows are gone"),
        (sum(not new for _, new in pairs), len(pairs), "{} sampled admissions have no diagnoses under their hadm_id"),
        (
            replaced,
            sum(len(old) for old, _ in pairs),
            "{} sampled diagnoses were of an admission that now has other codes, as when hadm_id has shifted",
        ),
        (added * is_thin, now.admissions, "{} admissions are new, with under half the usual number of diagnoses"),
        (
            now.invalid_diagnoses - usual_invalid,
            now.diagnoses,
            "Another {} diagnosis rows hold no valid code, as when ICD-10 codes are in an ICD-9 column",
        ),
    ]


def _paired(before: Mapping[str, Any], now: Mapping[str, Any]) -> list[tuple[Any, Any]]:
    """Each earlier entry with the present one, or with None. A full sample says nothing of hashes above its highest."""
    highest = max(now) if len(now) == _SAMPLE_SIZE else "g"  # above every hexadecimal hash
    return [(old, now.get(key)) for key, old in before.items() if old and key <= highest]
