"""A run that cannot work ends at its first step, and `msc.runs` holds the cause and the remedy."""

import pytest
from pydantic import SecretStr

from msc_lib.errors import MscError, UnavailableError
from msc_lib.results.runs import WORK_FOLDER
from msc_lib.steps.local import run_pipeline
from msc_lib.store.s3_store import S3Store

pytestmark = pytest.mark.services


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("UPDATE mimiciii.diagnoses_icd SET hadm_id = -hadm_id", "no diagnoses.*`msc check` shows whether"),
        ("REVOKE SELECT ON mimiciii.diagnoses_icd FROM source_reader", "table diagnoses_icd.*Grant that to"),
        ("REVOKE USAGE ON SCHEMA mimiciii FROM source_reader", "schema mimiciii.*Grant that to"),
    ],
)
def test_unmatched_billing_or_a_missing_grant(site, fault, cause):
    site.source(fault)
    with pytest.raises(MscError, match=cause) as caught:
        site.run("msc_train_colorer")
    assert not caught.value.retryable
    assert site.query("SELECT state, message FROM msc.runs") == [("failed", f"extract: {caught.value}")]


@pytest.mark.parametrize("dag_id", ["msc_train_colorer", "msc_annotate"])
def test_the_store_is_tried_before_the_source_is_read(site, dag_id):
    absent = SecretStr(site.connections.store_url.get_secret_value() + "-absent")
    with pytest.raises(MscError, match=r"NoSuchBucket. Run `msc migrate`"):
        run_pipeline(site.connections.model_copy(update={"store_url": absent, "source_url": None}), dag_id)


def test_a_stopped_database_is_worth_another_try(site, servers):
    servers.postgres.stop()
    with pytest.raises(UnavailableError, match=r"Cannot reach the database of msc_results.*Check the server"):
        site.run("msc_annotate")


def test_a_run_whose_files_are_gone_says_what_to_do(site):
    step = site.start("msc_train_colorer", {})
    step("extract")
    S3Store(site.connections).remove(WORK_FOLDER)
    with pytest.raises(MscError, match="trigger a new run"):
        step("preprocess")
