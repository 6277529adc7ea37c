"""The contract of a source: MIMIC-III and MIMIC-IV under one set of names, from PostgreSQL or from CSV files."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from msc_lib.text.ragged import bounds_of, runs_within

BATCH_BYTES = 4 << 20  # a colorer scores each distinct word of a batch once; a larger one gains no more
MIMIC4_CATEGORIES = {"discharge": "Discharge summary", "radiology": "Radiology"}
NO_NOTES = "The source's note tables are empty. Load notes, or point msc_source at a full MIMIC."
SKIP_REASONS = {"marked_as_error": "marked as an error", "no_subject_id": "no subject_id", "no_text": "no text"}

NOTES = pa.schema(
    [
        ("note_id", pa.string()),  # MIMIC-III's row_id, as text
        ("mimic", pa.int8()),  # 3 or 4; ids are unique within one of them only
        ("subject_id", pa.int64()),
        ("hadm_id", pa.int64()),  # may be null
        ("category", pa.string()),  # trimmed; in MIMIC-IV, the table's entry in MIMIC4_CATEGORIES
        ("is_error", pa.bool_()),
        ("text", pa.string()),  # may be null or blank
    ]
)
DIAGNOSES = pa.schema(
    [
        ("mimic", pa.int8()),
        ("hadm_id", pa.int64()),
        ("icd_code", pa.string()),  # as the source spells it; may be null
        ("icd_version", pa.int8()),
    ]
)


def with_text_ids(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Adds `source`, `patient_id`, `encounter_id` and `code`, which replace MIMIC's own names."""
    source = pc.binary_join_element_wise("mimic", batch["mimic"].cast(pa.string()), "")
    for old, new in (("subject_id", "patient_id"), ("hadm_id", "encounter_id"), ("icd_code", "code")):
        if old in batch.schema.names:
            batch = batch.append_column(new, batch[old].cast(pa.string()))
    return batch.append_column("source", source)


class Source(Protocol):
    """Both methods stream, in batches of a few megabytes, and can be called again."""

    def notes(self) -> Iterator[pa.RecordBatch]: ...

    def diagnoses(self) -> Iterator[pa.RecordBatch]: ...


def faults_of(notes: pa.RecordBatch) -> dict[str, pa.Array]:
    """Which notes are neither annotated nor trained on, under each key of `SKIP_REASONS`."""
    text = notes["text"]
    return {
        "marked_as_error": notes["is_error"],
        "no_subject_id": notes["subject_id"].is_null(),
        "no_text": pc.or_(pc.equal(text, ""), pc.utf8_is_space(text)).fill_null(True),
    }


def skip_reasons(notes: pa.RecordBatch) -> pa.Array:
    """Each note's first fault, in words. Null for a note that can be used."""
    faults = faults_of(notes)
    return pc.case_when(pc.make_struct(*faults.values()), *(SKIP_REASONS[name] for name in faults))


def text_bytes(notes: pa.Table | pa.RecordBatch) -> NDArray[np.int32]:
    return np.asarray(pc.binary_length(notes["text"]).fill_null(0).to_numpy())


def in_batches(notes: pa.Table | pa.RecordBatch) -> Iterator[pa.Table | pa.RecordBatch]:
    """Cuts notes into batches of about the size that the models take at once."""
    return (notes[rows] for rows in runs_within(bounds_of(text_bytes(notes)), BATCH_BYTES))
