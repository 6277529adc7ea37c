"""Text ids for patients and encounters, and smaller tables of segments and passages."""

from msc_lib.results.migrations import run_sql_of

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    run_sql_of(__file__)
