"""A source that a site built itself, and the ways in which it can be wrong."""

import pyarrow as pa
import pytest
from pydantic import SecretStr
from sqlalchemy import make_url

from msc_lib.errors import MscError, UnavailableError
from msc_lib.sources.billing import read_billing
from msc_lib.sources.database_source import open_source
from msc_lib.sources.database_tables import SourceSchemas
from msc_lib.sources.source import BATCH_BYTES
from tests.pipeline import execute

pytestmark = pytest.mark.services

SCHEMA = 'my "mimic" 100%s; --'
QUOTED = '"my ""mimic"" 100%s; --"'


@pytest.fixture
def read(connections, source_owner_url):
    execute(
        source_owner_url,
        f"""CREATE SCHEMA {QUOTED}; SET search_path = {QUOTED};
            CREATE TABLE noteevents (row_id int, subject_id int, hadm_id int, chartdate timestamp, charttime timestamp,
                                     category varchar(50), iserror int, text text);
            INSERT INTO noteevents VALUES (1, 1, 10, null, null, 'Physician ', null, 'a'),
                                          (2, 2, null, null, null, 'ECG', 1, null);
            CREATE TABLE diagnoses_icd (hadm_id int, icd9_code char(7));
            INSERT INTO diagnoses_icd VALUES (10, '428.0'), (10, '042'), (10, '4X'), (11, 'v3000'), (12, null)""",
    )

    def read_source(categories=(), schema=SCHEMA, through=connections):
        with open_source(through, SourceSchemas(mimic3_schema=schema)) as source:
            source.select(categories, None)
            return pa.Table.from_batches(list(source.notes())).to_pylist(), read_billing(source)

    return read_source


def test_any_schema_name_is_only_a_name(read):
    notes, billing = read()
    assert [(note["note_id"], note["category"], note["is_error"]) for note in notes] == [
        ("1", "Physician", False),
        ("2", "ECG", True),
    ]
    assert billing.admissions.select(["encounter_id", "chapters"]).to_pydict() == {
        "encounter_id": ["10", "11"],
        "chapters": [0b1000001, 0],
    }
    assert billing.codes_of(billing.admissions).to_pylist() == [["9:042", "9:4280", "9:4X"], ["9:V3000"]]
    assert billing.unmapped_rows == 1


def test_a_category_matches_whatever_its_case_and_spaces(read):
    assert [note["note_id"] for note in read([" physician"])[0]] == ["1"]
    with pytest.raises(MscError, match=r"\"nursing' or true\". The source has: ECG, Physician\."):
        read(["physician", "nursing' or true"])


def test_of_many_categories_an_error_lists_the_likeliest(read, source_owner_url):
    execute(
        source_owner_url,
        f"INSERT INTO {QUOTED}.noteevents (row_id, category) SELECT n, 'Form ' || n FROM generate_series(3, 20000) n",
    )
    with pytest.raises(MscError, match=r"Physician.* and 19,980 more") as caught:
        read(["physicain"])
    assert len(str(caught.value)) < 500


@pytest.mark.parametrize(
    ("schema", "cause"), [("mimic", "MSC_MIMIC3_SCHEMA is 'mimic'"), ("mimiciii", "no table of notes")]
)
def test_a_wrong_schema_lists_what_there_is(read, schema, cause):
    with pytest.raises(MscError, match=f"{cause}.*100%s; --.noteevents"):
        read(schema=schema)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("ALTER TABLE diagnoses_icd ALTER icd9_code TYPE int USING 42", "leading zeros"),
        ("UPDATE diagnoses_icd SET icd9_code = '389' WHERE icd9_code = '042'", "code 389.*leading zeros"),
        ("REVOKE SELECT ON noteevents FROM source_reader", "permission denied.*Grant that to the role 'source_reader'"),
        ("ALTER TABLE noteevents DROP text", "has no column text"),
    ],
)
def test_a_wrong_table_names_the_cause(read, source_owner_url, change, cause):
    execute(source_owner_url, f"SET search_path = {QUOTED}; {change}")
    with pytest.raises(MscError, match=cause):
        read()


def test_a_wrong_password_is_final_and_not_shown(read, connections):
    url = make_url(connections.source_url.get_secret_value()).set(password="hunter2")
    with pytest.raises(MscError, match=r"msc_source.*password authentication failed") as caught:
        read(through=connections.model_copy(update={"source_url": SecretStr(url.render_as_string(False))}))
    assert "hunter2" not in str(caught.value)
    assert not isinstance(caught.value, UnavailableError)


def test_the_source_is_never_written_even_by_a_role_that_could(connections, source_owner_url):
    as_owner = connections.model_copy(update={"source_url": SecretStr(source_owner_url)})
    with pytest.raises(MscError, match="read-only transaction"), open_source(as_owner, SourceSchemas()) as source:
        source.transaction.run("CREATE TABLE public.mine ()")


@pytest.mark.parametrize(("kind", "no"), [("boolean", "false"), ("numeric(2, 1)", "0"), ("char(3)", "''")])
def test_an_error_is_marked_in_a_column_of_any_type(read, source_owner_url, kind, no):
    execute(
        source_owner_url,
        f"""ALTER TABLE {QUOTED}.noteevents ALTER iserror TYPE {kind} USING iserror::{kind};
            UPDATE {QUOTED}.noteevents SET iserror = {no} WHERE iserror IS NULL""",
    )
    assert {note["note_id"]: note["is_error"] for note in read()[0]} == {"1": False, "2": True}


def test_long_notes_after_many_short_ones_come_in_small_batches(read, connections, source_owner_url):
    execute(
        source_owner_url,
        f"""INSERT INTO {QUOTED}.noteevents (row_id, subject_id, text)
            SELECT n, n, repeat('a', CASE WHEN n < 2000 THEN 1 ELSE 500000 END) FROM generate_series(3, 2050) n""",
    )
    with open_source(connections, SourceSchemas(mimic3_schema=SCHEMA)) as source:
        batches = list(source.notes())
    assert [note_id for batch in batches for note_id in batch["note_id"].to_pylist()] == [*map(str, range(1, 2051))]
    assert max(batch.nbytes for batch in batches) <= 2 * BATCH_BYTES
