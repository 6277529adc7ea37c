"""The contract of a source: notes and diagnoses with text ids, whatever their layout, from PostgreSQL or from files."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from msc_lib.text.patients import id_numbers
from msc_lib.text.ragged import bounds_of, runs_within

BATCH_BYTES = 2 << 20  # in a larger batch, the models lose more time to fresh memory than they save on calls
NO_NOTES = "The source's note tables are empty. Load notes, or point msc_source at a database that has them."
REPEAT_REMEDY = (
    "Remove the second copy, or give each note an id of its own. If notes are split over rows, name the column that "
    "numbers the rows in MSC_SOURCE_MAPPING, as in line=LINE_NO."
)
SKIP_REASONS = {
    "marked_as_error": "marked as an error",
    "no_patient_id": "no patient_id",
    "damaged_markup": "its HTML or RTF is too damaged to be read",
    "no_text": "no text",
}
_VISIBLE = r"[^\s\pZ\x0b\x1c-\x1f\x85]"  # what str.isspace denies; unlike utf8_is_space, a search stops at the first

NOTES = pa.schema(
    [
        ("source", pa.string()),  # patients' and encounters' ids are unique within one source only
        ("note_id", pa.string()),
        ("patient_id", pa.string()),
        ("encounter_id", pa.string()),  # may be null
        ("category", pa.string()),  # trimmed; may be empty
        ("is_error", pa.bool_()),
        ("text", pa.string()),  # whole, and plain text; may be null or blank
        ("converted", pa.bool_()),  # the source holds it as HTML or RTF
    ]
)
DIAGNOSES = pa.schema(
    [
        ("source", pa.string()),
        ("encounter_id", pa.string()),  # may be null
        ("code", pa.string()),  # as the source spells it; may be null
        ("icd_version", pa.int8()),  # 9 or 10; null for a code of another system, such as SNOMED
    ]
)


@dataclass(frozen=True)
class Patient:
    source: str
    patient_id: str
    encounter_ids: list[str]  # many layouts' diagnoses name only the encounter


class Source(Protocol):
    """Both methods stream, in batches of a few megabytes, and can be called again."""

    def notes(self) -> Iterator[pa.RecordBatch]: ...

    def diagnoses(self) -> Iterator[pa.RecordBatch]: ...


def unique_key(ids: pa.Array, sources: pa.Array) -> pa.Array:
    """One number for a patient or an encounter."""
    # Only MIMIC-III and -IV are ever read together, so the last bit is enough to keep their ids apart.
    is_mimic4 = pc.equal(sources, "mimic4").to_numpy(zero_copy_only=False)
    keys = id_numbers(ids.fill_null("0")) * 2 + is_mimic4
    return pa.array(keys, mask=ids.is_null().to_numpy(zero_copy_only=False))


def faults_of(notes: pa.RecordBatch) -> dict[str, pa.Array]:
    """Which notes are neither annotated nor trained on, under each key of `SKIP_REASONS`."""
    text = notes["text"]
    converted = notes["converted"] if "converted" in notes.schema.names else False
    return {
        "marked_as_error": notes["is_error"],
        "no_patient_id": notes["patient_id"].is_null(),
        "damaged_markup": pc.and_(converted, text.is_null()),
        "no_text": pc.invert(pc.match_substring_regex(text, _VISIBLE)).fill_null(True),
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
