"""The extract step: from any source to the files of `steps/extracted.py`, counting every note that is left out."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from hashlib import sha256
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from msc_lib.code_version import code_version
from msc_lib.errors import MscError
from msc_lib.icd.chapters import NO_CHAPTER
from msc_lib.icd.codes import chapter_of
from msc_lib.models.files import Kind
from msc_lib.results import runs, site
from msc_lib.results.source_check import check_source, sample_notes
from msc_lib.sources.billing import Billing, read_billing
from msc_lib.sources.source import NO_NOTES, Source, faults_of, text_bytes, unique_key
from msc_lib.steps import extracted
from msc_lib.steps.params import GateParams, SubsetParams
from msc_lib.steps.pipelines import MODEL_PARAMS
from msc_lib.steps.run import Run
from msc_lib.steps.training.patient_order import in_patient_order
from msc_lib.store import registry
from msc_lib.store.model_folder import DamagedModelError, Lineage
from msc_lib.store.workspace import Counts, Workspace
from msc_lib.text.batch import MAX_NOTE_CHARACTERS
from msc_lib.text.patients import SPLITS, id_numbers, split_of

LINEAGE_FILE = "lineage.json"


class NoBillingError(MscError):
    """The site has nothing that a colorer could learn from. A DAG's run then skips itself, and does not fail weekly."""

    def __init__(self, cause: str) -> None:
        super().__init__(
            f"{cause} The colorer learns from billing, so there is nothing to train on. Annotation needs no training: "
            "it uses the built-in colorer. If you expected billing, `msc check` shows what msc finds."
        )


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


def extract(run: Run) -> Counts:
    subset = run.params(SubsetParams)
    with run.results.transaction() as transaction:
        corrections = site.header_corrections(transaction)
        spans = site.evidence_spans(transaction) if run.kind == "colorer" else []
    with run.open_source() as source:
        source.select(subset.categories, subset.patients)
        billing = read_billing(source) if run.kind == "colorer" else None
        # The gate scores both models on this reading, so it could not tell that the reading is damaged.
        sample = sample_notes(source)
        with run.results.transaction() as transaction:
            check_source(transaction, sample, billing)
        try:
            extraction = extract_notes(source, run.work, run.kind, corrections, billing)
        except NoBillingError as reason:
            return {"skipped": str(reason)}
    if spans:
        rows = [(*span[:3], max(chapter_of(span.icd_code, span.icd_version), NO_CHAPTER)) for span in spans]
        run.work.write_table(extracted.EVIDENCE_FILE, pa.table(list(zip(*rows, strict=True)), extracted.EVIDENCE))

    lineage = extraction.lineage(run.kind, asdict(subset) | asdict(run.params(MODEL_PARAMS[run.kind])))
    run.work.write_json(LINEAGE_FILE, asdict(lineage))
    with run.results.transaction() as transaction:
        runs.set_note_counts(transaction, run.key, extraction.notes, sum(extraction.left_out.values()))
    if not run.params(GateParams).force and (version := _already_trained(run, lineage)):
        return {
            "skipped": f"Data, parameters, corrections and code are unchanged since {version}. "
            "Set force to train anyway."
        }
    return extraction.counts()


def _already_trained(run: Run, lineage: Lineage) -> str | None:
    """The version that this run would only make again, for the same decision."""
    gate = run.params(GateParams)
    with run.results.transaction() as transaction:
        same = registry.versions_with_lineage(transaction, lineage)
        current = registry.current_versions(transaction)[run.kind]
        held_back = registry.last_held_back(transaction, run.kind, margin=gate.margin, approval=gate.require_approval)
    if current.holds_forgotten_patient:
        return None
    version = next((each for each in same if each == current or each.version == held_back), None)
    if version is None:
        return None
    try:
        for each in {version, current}:  # a candidate that lost to the current model may replace it once damaged
            each.load(run.work.store)
    except DamagedModelError:
        return None
    return version.version


def extract_notes(
    source: Source, work: Workspace, kind: Kind, corrections: Mapping[str, str], billing: Billing | None = None
) -> Extraction:
    """`billing` is the source's, if the caller has read it already."""
    billing = (billing or read_billing(source)) if kind == "colorer" else None
    if billing and not len(billing.admissions) and any(map(len, source.notes())):
        raise NoBillingError("The source has no ICD-coded diagnoses.")
    left_out: Counter[str] = Counter()
    digest = sha256()
    notes = patients = 0
    admissions = []
    work.remove(extracted.NOTES_FOLDER)  # an earlier attempt may have written more parts
    stays: list[pa.Table] = []
    shared = None
    for number, whole in enumerate(in_patient_order(_usable_notes(source, billing, left_out, stays))):
        if shared is None:  # by the first part, every note has been read
            shared = _test_patients_in_two_sources(pa.concat_tables(stays), source, billing)
        is_shared = pc.is_in(whole["patient"], shared)
        part = whole.filter(pc.invert(is_shared)) if pc.any(is_shared).as_py() else whole
        left_out["test_patient_in_two_sources"] += len(whole) - len(part)
        if not len(part):
            continue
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


def _usable_notes(
    source: Source, billing: Billing | None, left_out: Counter[str], stays: list[pa.Table]
) -> Iterator[pa.Table]:
    """Counts the other notes in `left_out`, and lists the usable ones' patients and admissions in `stays`."""
    billed = billing.admissions["admission"].to_numpy() if billing else None
    for batch in source.notes():
        admission = unique_key(batch["encounter_id"], batch["source"])
        faults = faults_of(batch)
        if text_bytes(batch).max(initial=0) > MAX_NOTE_CHARACTERS:  # counting characters is slow, and seldom needed
            faults["too_long"] = pc.greater(pc.utf8_length(batch["text"]), MAX_NOTE_CHARACTERS).fill_null(False)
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
        columns["patient"] = unique_key(kept["patient_id"], kept["source"])
        columns["split"] = split_of(id_numbers(kept["patient_id"]))
        usable_notes = pa.table(columns, schema=extracted.NOTES)
        stay = usable_notes.append_column("source", kept["source"])
        stays.append(stay.group_by(["source", "patient", "admission", "split"], use_threads=False).aggregate([]))
        yield usable_notes


def _test_patients_in_two_sources(stays: pa.Table, source: Source, billing: Billing | None) -> pa.Array:
    """The test patients of whom another source has a stay outside the test split.

    Two extracts of one hospital can hold a stay under unrelated ids and dates, but billed for the same codes. Now and
    then two different stays have the same codes too, which costs only a test patient.
    """
    if len(stays["source"].unique()) < 2:
        return pa.array([], pa.int64())
    billed = (billing or read_billing(source)).admissions.select(["admission", "code_ids"])
    code_sets = [hash(frozenset(codes.as_py())) for codes in billed["code_ids"]]
    coded = stays.join(billed.set_column(1, "codes", pa.array(code_sets, pa.int64())), "admission", join_type="inner")
    is_test = pc.field("split") == SPLITS.index("test")
    learned = coded.filter(~is_test).group_by(["codes", "source"]).aggregate([])
    pairs = coded.filter(is_test).join(learned, "codes", join_type="inner", right_suffix="_learned")
    return pairs.filter(pc.field("source") != pc.field("source_learned"))["patient"].unique()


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
    if left_out["no_admission"] and not left_out["no_diagnoses"]:
        return NoBillingError("No note belongs to an encounter, so none can be matched with its billed codes.")
    reasons = ", ".join(f"{reason.replace('_', ' ')}: {count:,}" for reason, count in (+left_out).items())
    return MscError(
        f"No note can be trained on ({reasons}). "
        "The colorer learns from notes whose encounter has diagnoses. `msc check` shows whether their ids match."
    )
