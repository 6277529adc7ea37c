"""Term corrections, whole counts of headers, and who triggered a run."""

from msc_lib.results.migrations import run_sql_of

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    run_sql_of(__file__)
