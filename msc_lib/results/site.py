"""What a site has told us: the viewer's address, saved parameters, header corrections and evidence spans."""

from typing import Any

from psycopg2.extras import Json

from msc_lib.connections import Connections
from msc_lib.postgres.database import Transaction, results_database


def set_viewer_url(connections: Connections, url: str) -> None:
    with results_database(connections).transaction() as transaction:
        transaction.run("UPDATE msc_data.site SET viewer_url = %(url)s", url=url.rstrip("/") + "/")


def saved_parameters(transaction: Transaction, dag_id: str) -> dict[str, Any]:
    return transaction.value("SELECT parameters FROM msc.saved_parameters WHERE dag_id = %(id)s", id=dag_id) or {}


def save_parameters(transaction: Transaction, dag_id: str, parameters: dict[str, Any], run_key: str) -> bool:
    """Does nothing, and returns False, if others were saved after this run began: it is an old run, resumed."""
    statement = """INSERT INTO msc.saved_parameters AS saved VALUES (%(dag_id)s, %(parameters)s)
                   ON CONFLICT (dag_id) DO UPDATE SET parameters = excluded.parameters, saved_at = now()
                   WHERE saved.saved_at <= (SELECT started_at FROM msc_data.runs WHERE run_key = %(run_key)s)"""
    return transaction.run(statement, dag_id=dag_id, parameters=Json(parameters), run_key=run_key) == 1


def header_corrections(transaction: Transaction) -> dict[str, str]:
    """Oldest first, so that of two spellings of one header the later wins."""
    return dict(transaction.rows("SELECT header, topic FROM msc.header_corrections ORDER BY corrected_at, header"))


def evidence_spans(transaction: Transaction) -> list[Any]:
    return transaction.rows("SELECT * FROM msc.evidence_spans ORDER BY note_id, start_offset, end_offset, icd_code")
