"""The passages of each chapter."""

from msc_lib.results.migrations import run_sql_of

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    run_sql_of(__file__)
