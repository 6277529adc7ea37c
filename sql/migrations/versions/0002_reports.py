"""Ready views for BI tools."""

from msc_lib.results.migrations import run_sql_of

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    run_sql_of(__file__)
