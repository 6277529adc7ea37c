"""Which ICD version a billed code is of: by its `code_system`, however that is spelled, or else by its shape."""

import re
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

from msc_lib.icd.descriptions import billable_codes

# Without punctuation: 9, 09, I9C, ICD-9-CM, ICD10GM, CIE-10, FHIR's http://hl7.org/fhir/sid/icd-10-cm. Not ICD10PCS.
_SPELLING = re.compile(r"(?:.*sid)?(?:icd|cie|cim|cid|i|dx)?0?(9|10)(?:c|cm|ca|am|gm|cn|es|who)?(?:dx|diag\w*)?")
_OIDS = {"2.16.840.1.113883.6.103": 9, "2.16.840.1.113883.6.90": 10, "2.16.840.1.113883.6.3": 10}
_ICD9 = re.compile(r"(\d{3}|V\d\d)\.?\d{0,2}|E\d{3}\.\d|E9\d\d\d?")
_ICD10 = re.compile(r"[A-Z]\d[0-9A-Z]\.?[0-9A-Z]{0,4}")
_EITHER = re.compile(r"E(8\d|0[0-3])\d\d?")  # E8889 is a fall in ICD-9, and a metabolic disorder in ICD-10
_MISPLACED_DOT = re.compile(r"(\d{1,2}|\d{4,})\.\d*")  # 38.9 is a procedure, or 038.9 after a spreadsheet; never 389


def icd_versions(codes: pa.Array, systems: pa.Array) -> pa.Array:
    """9, 10, or null for a code of another system or one that could be either."""
    pairs = pc.binary_join_element_wise(systems.fill_null(""), codes, "\x1f").dictionary_encode()
    versions = [_version(*pair.split("\x1f", 1)) for pair in pairs.dictionary.to_pylist()]
    return pa.array(versions, pa.int8()).take(pairs.indices)


@cache
def _version(system: str, code: str) -> int | None:
    code = code.strip().upper()
    if _MISPLACED_DOT.fullmatch(code):
        return None
    return _version_by_shape(code) if system.strip().lower() in ("", "icd") else named_version(system)


def named_version(system: str) -> int | None:
    system = system.strip().lower()
    spelled = _SPELLING.fullmatch(re.sub(r"\.0$|[\W_]", "", system))
    return int(spelled[1]) if spelled else _OIDS.get(system.removeprefix("urn:oid:"))


def _version_by_shape(code: str) -> int | None:
    if _EITHER.fullmatch(code):
        versions = [version for version in (9, 10) if code in _e_codes(version)]
        return versions[0] if len(versions) == 1 else None
    if code.isdecimal():
        # A site's own numbers for diagnoses have this shape too. A code that has lost its leading zero must count as
        # ICD-9, so that `refuse_lost_zeros` sees it.
        return 9 if _ICD9.fullmatch(code) and {code, f"0{code}"} & _icd9_beginnings() else None
    return 9 if _ICD9.fullmatch(code) else 10 if _ICD10.fullmatch(code) else None


@cache
def _icd9_beginnings() -> set[str]:
    return {code[:length] for code in billable_codes(9) for length in (3, 4, 5)}


@cache
def _e_codes(version: int) -> set[str]:
    return {code for code in billable_codes(version) if code.startswith("E")}
