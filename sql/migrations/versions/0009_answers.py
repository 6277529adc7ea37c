"""Problems by admission and by patient, the coder's worklist, and the figures of each run."""

from msc_lib.results.migrations import run_sql_of

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    run_sql_of(__file__)
