"""Which files of a folder are MIMIC's. Names decide, because PROCEDURES_ICD has the very header of DIAGNOSES_ICD."""

import re
from pathlib import Path

from msc_lib.errors import MscError

_TABLE = r"(noteevents|discharge|radiology|diagnoses_icd)(?!_detail)"
_READABLE = re.compile(rf"{_TABLE}.*\.[ct]sv(\.gz)?", re.IGNORECASE)
_ANY_FORM = re.compile(rf"{_TABLE}(.*\.[ct]sv.*|\.(txt|xlsx?|parquet|zip|gz))", re.IGNORECASE)
_MIMIC4_MODULES = ("hosp", "note")


def named_as_tables(folder: Path) -> list[Path]:
    """The entries that are named for a table, in a form that we read or in another."""
    try:
        entries = list(folder.iterdir())
        modules = [entry for entry in entries if entry.name.lower() in _MIMIC4_MODULES and entry.is_dir()]
        entries += [entry for module in modules for entry in module.iterdir()]
    except OSError as error:
        raise MscError(f"Cannot list {error.filename}: {error.strerror}. Check that you may read it.") from None
    return sorted(entry for entry in entries if _ANY_FORM.fullmatch(entry.name))


def table_files(folder: Path) -> list[Path]:
    """A table that is there only in another form is refused, since its rows would be missing unnoticed."""
    entries = named_as_tables(folder)
    files = [entry for entry in entries if _READABLE.fullmatch(entry.name) and entry.is_file()]
    stems = set(map(_stem, files))
    if unread := [entry for entry in entries if _stem(entry) not in stems]:
        raise MscError(
            f"{unread[0]} is named for a MIMIC table, but is not a .csv or .tsv file, with or without .gz. Put it "
            f"into {unread[0].parent} in that form, or move it away."
        )
    if not files:
        raise MscError(
            f"{folder} holds no MIMIC file. Name the folder that has NOTEEVENTS and DIAGNOSES_ICD (MIMIC-III), or "
            "discharge, radiology and diagnoses_icd (MIMIC-IV), as .csv or .csv.gz."
        )
    return files


def _stem(path: Path) -> str:
    return path.name.lower().partition(".")[0]
