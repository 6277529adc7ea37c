from msc_lib.errors import NO_RETRY
from tests.stack.harness import msc


def test_a_pod_with_other_code_refuses_to_run():
    refused = msc("step", "train", "--run", "any", "--code-version", "0.0.1+other")
    assert refused.returncode == 1
    assert "Airflow runs 0.0.1+other" in refused.stderr
    assert NO_RETRY in refused.stderr
