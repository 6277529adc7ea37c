"""The access log and blind reviews."""

from msc_lib.results.migrations import run_sql_of

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    run_sql_of(__file__)
