"""Writes synthetic admissions as MIMIC's own CSV files, quirks included."""

from collections.abc import Iterator
from contextlib import ExitStack
from datetime import timedelta
from itertools import count
from pathlib import Path
from random import Random

from msc_lib.errors import MscError
from msc_lib.synthetic.admissions import Admission, admissions

MAX_NOTES = 5_000_000
_IDS_PER_SEED = 20_000_000  # a hundred such ranges fit MIMIC's 32-bit ids

_HEADERS = {
    3: {
        "NOTEEVENTS": "ROW_ID,SUBJECT_ID,HADM_ID,CHARTDATE,CHARTTIME,STORETIME,CATEGORY,DESCRIPTION,CGID,ISERROR,TEXT",
        "DIAGNOSES_ICD": "ROW_ID,SUBJECT_ID,HADM_ID,SEQ_NUM,ICD9_CODE",
    },
    4: {
        "discharge": "note_id,subject_id,hadm_id,note_type,note_seq,charttime,storetime,text",
        "radiology": "note_id,subject_id,hadm_id,note_type,note_seq,charttime,storetime,text",
        "diagnoses_icd": "subject_id,hadm_id,seq_num,icd_code,icd_version",
    },
}
_CATEGORY_AND_DESCRIPTION = {
    "discharge": ("Discharge summary", "Report"),
    "addendum": ("Discharge summary", "Addendum"),
    "physician": ("Physician ", "Physician Resident Progress Note"),
    "nursing": ("Nursing/other", "Report"),
    "radiology": ("Radiology", "Report"),
    "ecg": ("ECG", "Report"),
    "social_work": ("Social Work", "Social Work Progress Note"),
}

Row = tuple[str, tuple[object, ...]]  # the file's name and the fields


def write_folder(folder: Path, notes: int, *, mimic: int = 3, seed: int = 0) -> None:
    """Exactly `notes` notes. A larger corpus starts with the smaller one; seeds 0 to 99 share no id."""
    if mimic not in _HEADERS or not 1 <= notes <= MAX_NOTES:
        raise MscError(f"Cannot write {notes:,} notes of MIMIC {mimic}. Ask for 1 to {MAX_NOTES:,}, of MIMIC 3 or 4.")
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise MscError(f"{folder} is not an empty folder. Name a new one, so that no real file is overwritten.")
    try:
        _write_files(folder, mimic, _Rows(mimic, seed).up_to(notes))
    except OSError as error:
        raise MscError(f"Cannot write to {folder}: {error.strerror}. Name another folder.") from None


def _write_files(folder: Path, mimic: int, rows: Iterator[Row]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        files = {}
        for name, header in _HEADERS[mimic].items():
            files[name] = stack.enter_context((folder / f"{name}.csv").open("w", encoding="utf-8", newline=""))
            files[name].write(header + "\n")
        for name, fields in rows:
            files[name].write(",".join(map(str, fields)) + "\n")


def _quoted(text: str) -> str:
    # The csv module, which looks at each character in turn, would take longer than composing the note.
    return '"' + text.replace('"', '""') + '"'


class _Rows:
    def __init__(self, mimic: int, seed: int) -> None:
        self.mimic, self.seed = mimic, seed
        self.first_id = seed % 100 * _IDS_PER_SEED + 1
        self.random = Random(seed)
        self.note_ids, self.diagnosis_ids = count(self.first_id), count(self.first_id)

    def up_to(self, notes: int) -> Iterator[Row]:
        note_row = self._noteevents_row if self.mimic == 3 else self._mimic4_note_row
        for hadm_id, admission in enumerate(admissions(self.mimic, self.seed), self.first_id + 100_000):
            subject_id = self.first_id + admission.patient
            if self.random.random() > 0.01:  # a few admissions were never billed
                yield from self._diagnosis_rows(admission, subject_id, hadm_id)
            for position, (kind, text) in enumerate(admission.notes[:notes]):
                outpatient = kind in ("radiology", "ecg", "physician") and self.random.random() < 0.25
                charted = admission.admitted + timedelta(hours=7 * position)
                yield note_row(kind, text, subject_id, "" if outpatient else hadm_id, str(charted))
            notes -= len(admission.notes)
            if notes <= 0:
                return

    def _diagnosis_rows(self, admission: Admission, subject_id: int, hadm_id: int) -> Iterator[Row]:
        version = self.random.choice((9, 10))
        for seq_num, condition in enumerate(admission.billed, 1):
            if self.mimic == 3:
                yield "DIAGNOSES_ICD", (next(self.diagnosis_ids), subject_id, hadm_id, seq_num, condition.icd9)
            else:
                code = condition.icd9 if version == 9 else condition.icd10
                yield "diagnoses_icd", (subject_id, hadm_id, seq_num, code, version)
        if self.mimic == 3 and self.random.random() < 0.005:
            yield "DIAGNOSES_ICD", (next(self.diagnosis_ids), subject_id, hadm_id, "", "")

    def _noteevents_row(self, kind: str, text: str, subject_id: int, hadm_id: int | str, charted: str) -> Row:
        by_caregiver = kind in ("physician", "nursing", "social_work")
        time, caregiver = (charted, 14_000 + subject_id % 900) if by_caregiver else ("", "")
        luck = self.random.random() if by_caregiver else 1
        is_error = "1" if luck < 0.004 else ""
        field = self.random.choice(("", '" \n"')) if 0.004 <= luck < 0.008 else _quoted(text)
        ids = (next(self.note_ids), subject_id, hadm_id)
        times = (charted[:10], time, time)
        return "NOTEEVENTS", (*ids, *times, *_CATEGORY_AND_DESCRIPTION[kind], caregiver, is_error, field)

    def _mimic4_note_row(self, kind: str, text: str, subject_id: int, hadm_id: int | str, charted: str) -> Row:
        name, note_type = ("radiology", "RR") if kind == "radiology" else ("discharge", "DS")
        seq = (next(self.note_ids) - self.first_id) % 99 + 1  # no patient has that many notes
        ids = (f"{subject_id}-{note_type}-{seq}", subject_id, hadm_id)
        return name, (*ids, note_type, seq, charted, charted, _quoted(text))
