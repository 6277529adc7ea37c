"""Keeps each admission's billed codes, and the problems that they account for. Billing belongs to no generation."""

from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from psycopg2.sql import Identifier

from msc_lib.code_version import results_version
from msc_lib.icd.codes import UNMAPPED, chapter_of
from msc_lib.icd.coverage import coverage_of
from msc_lib.icd.crossing import dotted
from msc_lib.postgres.database import Transaction, sql_file


class BillingChanges(NamedTuple):
    admissions: int  # new, changed or removed
    codes: int  # of the new and changed ones
    unplaced_codes: int


def replace_billing(transaction: Transaction, billing: pa.Table) -> BillingChanges:
    """`billing` has `encounter_id`, `source`, `chapters` and `codes`, a list of names such as "9:4280"."""
    stale = "DELETE FROM msc_data.billed_codes WHERE results_version <> %(version)s"
    rules_changed = transaction.run(stale, version=results_version()) > 0
    _add_codes(transaction, set(pc.unique(pc.list_flatten(billing["codes"])).to_pylist()))
    transaction.run("CREATE TEMPORARY TABLE new_billing (LIKE msc_data.billing) ON COMMIT DROP")
    transaction.insert_table(Identifier("new_billing"), billing)
    transaction.run("ANALYZE new_billing; SET LOCAL jit = off")
    return BillingChanges(*transaction.row(sql_file("results/replace_billing"), rules_changed=rules_changed))


def _add_codes(transaction: Transaction, names: set[str]) -> None:
    known = {row.name for row in transaction.rows("SELECT name FROM msc_data.billed_codes")}
    if rows := [_code_row(name) for name in sorted(names - known)]:
        transaction.insert_table(Identifier("msc_data", "billed_codes"), pa.Table.from_pylist(rows))
        transaction.run("ANALYZE msc_data.billed_codes")


def _code_row(name: str) -> dict[str, object]:
    number, _, code = name.partition(":")
    version = int(number)
    is_placed = chapter_of(code, version) != UNMAPPED
    return {
        "name": name,
        "code": dotted(code, version) if is_placed else code,
        "icd_version": version if version in (9, 10) else None,
        "is_placed": is_placed,
        "results_version": results_version(),
        **coverage_of(code, version)._asdict(),
    }
