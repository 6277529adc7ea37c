"""What `msc migrate` fills in behind the views of problems."""

from functools import cache

import pyarrow as pa
from psycopg2.sql import Identifier

from msc_lib.code_version import results_version
from msc_lib.icd.catalog import Entry, catalog
from msc_lib.postgres.database import Transaction
from msc_lib.results.summaries import summarize_all


def write_icd_codes(transaction: Transaction) -> None:
    """This takes seconds, so it is done once for each version of the code."""
    claim = """UPDATE msc_data.site SET icd_codes_version = %(version)s
               WHERE icd_codes_version IS DISTINCT FROM %(version)s"""
    if transaction.run(claim, version=results_version()):
        transaction.run("DELETE FROM msc_data.icd_codes")
        transaction.insert_table(Identifier("msc_data", "icd_codes"), _icd_codes())
        transaction.run("SET LOCAL default_statistics_target = 10; ANALYZE msc_data.icd_codes")
        transaction.run("SET LOCAL default_statistics_target TO DEFAULT")


@cache
def _icd_codes() -> pa.Table:
    return pa.table(list(zip(*catalog(), strict=True)), names=Entry._fields)


def count_stored_problems(transaction: Transaction) -> None:
    """For results that were published before problems were counted."""
    uncounted = """SELECT generation FROM msc_data.generations g WHERE published_at IS NOT NULL
                   AND NOT EXISTS (SELECT FROM msc_data.problem_counts p WHERE p.generation = g.generation)"""
    for row in transaction.rows(uncounted):
        summarize_all(transaction, "problem_counts", row.generation)
