"""Kinds, codes and assertions of segments, and the codes of notes."""

from msc_lib.results.migrations import run_sql_of

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    run_sql_of(__file__)
