"""Tells ICD-9 codes that were once stored as numbers, which files infections under other chapters."""

from msc_lib.errors import MscError
from msc_lib.icd.descriptions import billable_codes


def refuse_lost_zeros(icd9_codes: set[str], where: object) -> None:
    """The codes are all those of one table, with no period."""
    if not icd9_codes or any(code.startswith("0") for code in icd9_codes):
        return
    billable = billable_codes(9)
    if code := min((code for code in icd9_codes - billable if f"0{code}" in billable), default=None):
        raise MscError(
            f"{where} has the code {code}, which is incomplete unless it was 0{code}, and no code that starts with 0. "
            "The column was once stored as numbers, as Excel and pandas do, so leading zeros are gone and infections "
            "would count as other chapters. Use the original file, and import the column as text."
        )
