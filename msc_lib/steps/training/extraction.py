"""From any source to the files of `steps/extracted.py`, with a count of every note that is left out."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from msc_lib.code_version import code_version
from msc_lib.errors import MscError
from msc_lib.models.files import Kind
from msc_lib.models.manifest import Lineage
from msc_lib.sources.billing import Billing, read_billing, unique_key
from msc_lib.sources.source import NO_NOTES, Source, is_blank
from msc_lib.steps import extracted
from msc_lib.steps.training.patient_order import in_patient_order
from msc_lib.store.workspace import Counts, Workspace
from msc_lib.text.limits import MAX_NOTE_CHARACTERS
from msc_lib.text.patients import split_of


@dataclass(frozen=True)
class Extraction:
    notes: int
    patients: int
    left_out: dict[str, int]
    unmapped_codes: int
    fingerprint: str

    def counts(self) -> Counts:
        left_out = {f"left_out_{reason}": count for reason, count in self.left_out.items()}
        return {"notes": self.notes, "patients": self.patients, **left_out, "unmapped_codes": self.unmapped_codes}

    def lineage(self, kind: Kind, parameters: dict[str, Any]) -> Lineage:
        return Lineage(kind, parameters, self.notes, self.patients, self.fingerprint, code_version())


def extract_notes(source: Source, work: Workspace, kind: Kind, corrections: Mapping[str, str]) -> Extraction:
    billing = read_billing(source) if kind == "colorer" else None
    left_out: Counter[str] = Counter()
    digest = sha256()
    notes = patients = 0
    admissions = []
    work.remove(extracted.NOTES_FOLDER)  # an earlier attempt may have written more parts
    for number, part in enumerate(in_patient_order(_usable_notes(source, billing, left_out), extracted.NOTES)):
        work.write_table(f"{extracted.NOTES_FOLDER}/{number:04}.parquet", part)
        digest.update(_content(part))
        notes += len(part)
        patients += pc.count_distinct(part["patient"]).as_py()
        admissions.append(
            part.group_by("admission", use_threads=False).aggregate([("split", "min"), ([], "count_all")])
        )
    if not notes:
        raise _nothing_to_learn_from(left_out)
    if billing:
        coded = _with_codes(pa.concat_tables(admissions), billing)
        work.write_table(extracted.ADMISSIONS_FILE, coded)
        digest.update(_content(pa.table({"codes": pc.binary_join(coded["codes"], " ")})))
    else:
        work.write_json(extracted.CORRECTIONS_FILE, corrections)
        digest.update(json.dumps(corrections).encode())
    return Extraction(
        notes, patients, dict(+left_out), billing.unmapped_rows if billing else 0, digest.hexdigest()[:16]
    )


def _usable_notes(source: Source, billing: Billing | None, left_out: Counter[str]) -> Iterator[pa.Table]:
    billed = billing.admissions["admission"].to_numpy() if billing else None
    for batch in source.notes():
        admission = unique_key(batch["hadm_id"], batch["mimic"])
        faults = {
            "marked_as_error": batch["is_error"],
            "no_subject_id": batch["subject_id"].is_null(),
            "no_text": is_blank(batch["text"]),
            "too_long": pc.greater(pc.utf8_length(batch["text"]), MAX_NOTE_CHARACTERS).fill_null(False),
        }
        if billed is not None:
            keys = admission.fill_null(-1).to_numpy()
            faults["no_admission"] = admission.is_null()
            faults["no_diagnoses"] = pa.array(np.searchsorted(billed, keys) == np.searchsorted(billed, keys, "right"))
        usable = np.ones(len(batch), bool)
        for reason, fault in faults.items():
            has_fault = fault.to_numpy(zero_copy_only=False)
            left_out[reason] += int(np.count_nonzero(usable & has_fault))
            usable &= ~has_fault
        kept = batch.append_column("admission", admission).filter(usable)
        columns = {name: kept[name] for name in ("note_id", "admission", "category", "text")}
        columns["patient"] = unique_key(kept["subject_id"], kept["mimic"])
        columns["split"] = split_of(kept["subject_id"].to_numpy())
        yield pa.table(columns, schema=extracted.NOTES)


def _with_codes(admissions: pa.Table, billing: Billing) -> pa.Table:
    place = np.searchsorted(billing.admissions["admission"].to_numpy(), admissions["admission"].to_numpy())
    billed = billing.admissions.take(place)
    columns = [admissions["admission"], admissions["split_min"], admissions["count_all"], billed["chapters"]]
    return pa.table([*columns, billing.codes_of(billed)], names=extracted.ADMISSIONS.names).cast(extracted.ADMISSIONS)


def _content(table: pa.Table) -> memoryview:
    """The table's values as bytes that, unlike a Parquet file's, no library upgrade changes."""
    columns = [pc.cast(column.combine_chunks(), pa.string()) for column in table.columns]
    rows = pc.binary_join_element_wise(*columns, "", "\0", null_handling="replace")
    return memoryview(rows.buffers()[2])[: pc.sum(pc.binary_length(rows)).as_py()]


def _nothing_to_learn_from(left_out: Counter[str]) -> MscError:
    if not left_out.total():
        return MscError(NO_NOTES)
    reasons = ", ".join(f"{reason.replace('_', ' ')}: {count:,}" for reason, count in (+left_out).items())
    return MscError(
        f"No note can be trained on ({reasons}). "
        "The colorer learns from notes whose hadm_id has rows in diagnoses_icd: check that those are loaded too."
    )
