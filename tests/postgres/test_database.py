import traceback
from datetime import date, datetime

import pyarrow as pa
import pytest
from psycopg2.extensions import INTEGER
from psycopg2.sql import Identifier
from pydantic import SecretStr

from msc_lib.connections import Connections
from msc_lib.errors import MscError
from msc_lib.postgres.database import encode_rows, results_database

MARKER = "zebra" + "marker"


@pytest.mark.services
@pytest.mark.parametrize(
    "columns", ["text varchar(3)", "text text CHECK (false)", "text text UNIQUE", "text text, n int NOT NULL"]
)
def test_a_failed_copy_quotes_no_row(connections, columns):
    database = results_database(connections)
    with database.transaction() as transaction:
        transaction.run(f"CREATE TABLE public.target ({columns})")
    with pytest.raises(MscError, match="SQLSTATE") as caught, database.transaction() as transaction:
        transaction.insert_table(Identifier("public", "target"), pa.table({"text": [MARKER, MARKER]}))
    assert MARKER not in "".join(traceback.format_exception(caught.value))


def test_a_value_of_the_wrong_type_is_not_quoted():
    with pytest.raises(TypeError, match="do not fit") as caught:
        encode_rows(pa.table({"text": [MARKER]}), [INTEGER.values[0]])
    assert MARKER not in "".join(traceback.format_exception(caught.value))


@pytest.mark.services
def test_copy_gives_each_column_its_own_type(connections):
    row = {
        "smallint": -3,
        "integer": 2**31 - 1,
        "bigint": -(2**62),
        "real": 0.25,
        "float": 0.1,
        "boolean": True,
        "char": "1",
        "varchar": "µ😀",
        "date": date(2151, 7, 16),
        "timestamp": datetime(1999, 12, 31, 23, 59, 59),
    }
    with results_database(connections).transaction() as transaction:
        columns = ", ".join(f'"{kind}" {kind}' for kind in row)
        transaction.run(f"CREATE TEMPORARY TABLE target ({columns})")
        transaction.insert_table(Identifier("target"), pa.Table.from_pylist([row, {}]))
        stored = [each._asdict() for each in transaction.rows("SELECT * FROM target")]
    assert stored == [row, dict.fromkeys(row)]


@pytest.mark.services
def test_copy_keeps_text_as_it_is(connections):
    texts = ["\\.", "a\n\\.\nb", "", None, '"\t\\N\r', "\\N"]
    with results_database(connections).transaction() as transaction:
        transaction.run("CREATE TEMPORARY TABLE target (text text)")
        chunks = pa.chunked_array([[], texts[:2], [], texts[2:]], pa.string())
        transaction.insert_table(Identifier("target"), pa.table({"text": chunks}))
        assert [row.text for row in transaction.rows("SELECT text FROM target")] == texts


@pytest.mark.parametrize(
    ("url", "cause"), [(None, "msc_results is not set"), (SecretStr("mysql://x"), "not of the form")]
)
def test_a_missing_or_wrong_address_is_explained(url, cause):
    with pytest.raises(MscError, match=cause):
        results_database(Connections(results_url=url))
